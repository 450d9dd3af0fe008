# A copy of a server refuses its source's shards, however it was made.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(start_on cold_copy generates is_copy $is_copy);
use Snowflake::Node;
use Test::More;

my $source = Snowflake::Node->create('source', init => { allows_streaming => 'logical' },
	conf => { 'snowflake.logical_shards' => '1-2', 'snowflake.reserve' => 10, wal_keep_size => '1GB' });
my $early = $source->copy('early', init => { has_streaming => 1 });
$source->sql('CREATE DATABASE other TEMPLATE postgres; ALTER DATABASE other SET snowflake.shard_id = 20', 'template1');
$source->sql('SELECT snowflake_nextval(), snowflake_nextval(shard => 1)', $_) for qw(postgres other);
ok($source->log_contains(qr/generating ids with shard 7/), 'the shard in use is logged');
my $check = 'SELECT severity, object, problem FROM snowflake_check()';

my $copy = $source->copy('copy');
$copy->refuses(qr/55000: $is_copy 7/, 'a base backup beside its source');
like($copy->status('problem'), qr/"SELECT snowflake_accept_copy\(\);".*"SELECT snowflake_set_shard\(N\);"/, 'the hint has both ways out');
like($copy->sql($check), qr/^error\|server\|$is_copy 7$/, 'the check reports it');
ok($copy->log_contains(qr/$is_copy 7\n.*copied from host ".*", directory ".*source_data.*", port/), 'the log says where it came from');
unlike($copy->status('problem') || 'directory', qr/directory/, 'a client is shown no path');

$copy->configure('snowflake.on_copy' => 'warn');
like($copy->sql("SELECT snowflake_shard(snowflake_nextval()); $check"), qr/^7\nwarning\|server\|$is_copy 7$/, 'under warn it generates');
$copy->sql('CREATE EXTENSION snowflake_layouts');
my $session = $copy->session;
$session->query_safe("BEGIN; SELECT count(*) FROM snowflake_nextvals(128 * 500, 'js53')");
$copy->configure('snowflake.on_copy' => 'refuse');
is(($session->query("SELECT snowflake_nextval('js53');\n\\echo :SQLSTATE"))[0], '55000', 'refuse stops an open transaction');
$session->quit;
$copy->sql('DROP EXTENSION snowflake_layouts');
$copy->configure('snowflake.on_copy' => 'allow');
generates($copy, 'allow is silent');
$copy->configure('snowflake.on_copy' => 'refuse');
$copy->restart('immediate');
is_copy($copy, 'it is still a copy after a restart');

my $standby = $copy->copy('standby_of_copy', init => { has_streaming => 1 });
like($standby->sql($check), qr/^warning\|server\|$is_copy 7, and this standby will refuse ids once it is promoted$/, "a copy's standby warns");
$copy->stop;
$copy->enable_streaming($standby);
$standby->promote;
is_copy($standby, 'and refuses once it is promoted');
$copy->start;
$copy->await("SELECT status = 'streaming' FROM pg_stat_wal_receiver");
$copy->promote;
is_copy($copy, 'a copy stays one through a time as a streaming standby');
$standby->stop;

like($copy->error_of('SELECT snowflake_set_shard(7)'), qr/55000: $is_copy 7/, "a copy cannot be given its source's shard");
like($copy->error_of('SELECT snowflake_set_shard(20)'), qr/55000: $is_copy 20/, 'nor another that the source used');
$copy->sql('SELECT snowflake_set_shard(8)');
generates($copy, 'a shard of its own ends it', 8);
$copy->restart;
$copy->refuses(qr/55000: $is_copy 20/, "but not for a database that keeps the source's shard", 'other');
like($copy->error_of('SELECT snowflake_nextval(), snowflake_nextval(shard => 1)'), qr/$is_copy 1\n.*other shards in its configuration/, 'nor for a logical shard');

# The copy was promoted, and so hands on a primary_conninfo that means nothing.
my $second = $copy->copy('second', stopped => 1);
$second->set_standby_mode;
$second->start;
$second->promote;
$second->refuses(qr/$is_copy 8/, 'a copy of the copy, with a stale primary_conninfo');
like($second->error_of('SELECT snowflake_set_shard(7)'), qr/$is_copy 7/, 'must avoid the first source too');
$second->stop;

$copy->sql('SELECT snowflake_accept_copy()');
$copy->restart('immediate');
is($copy->error_of('SELECT snowflake_nextval()', 'other'), '', 'accepting lasts');
$copy->stop;

# Patroni starts any directory as a standby without a primary, and then promotes it.
sub unconnected_standby
{
	my ($name) = @_;
	my $node = $source->copy($name, backup => 'copy', stopped => 1);
	$node->set_standby_mode;
	$node->start;
	return $node;
}
my $clone = unconnected_standby('patroni');
$clone->promote;
$clone->restart;
is_copy($clone, 'a clone that was started as a standby');
$clone->stop;

$clone = unconnected_standby('unasked');
like($clone->sql($check), qr/will refuse ids once it is promoted/, 'the check foretells that');
$clone->promote;
$standby = $clone->copy('standby_of_unasked', init => { has_streaming => 1 });
$clone->stop;
$clone->enable_streaming($standby);
$standby->promote;
is_copy($standby, 'a standby of such a clone, made before anyone asked the clone for an id');
$clone->start;
$clone->promote;
is_copy($clone, 'and the clone itself, after a switchover and back');
$_->stop for $standby, $clone;

$clone = unconnected_standby('accepted');
$clone->sql('SELECT snowflake_accept_copy()');
$clone->restart;
is($clone->sql($check), '', 'a standby can be accepted beforehand');
$clone->promote;
generates($clone, 'and then generates');
$clone->stop;

# This standby is older than the source's first id, so it was given no origin.
$source->wait_for_catchup($early);
is($early->sql($check), '', 'a streaming standby is no copy');
my $restored = $early->copy('restored', stopped => 1);
unlink $restored->data_dir . '/standby.signal';
$restored->start;
is_copy($restored, 'but its backup is');
$restored->stop;

# Before 17 there is no pg_createsubscriber, so we take its two steps ourselves.
$early->promote if $early->pg_version < 17;
$early->stop;
if ($early->pg_version < 17)
{
	open my $control, '+<', $early->data_dir . '/global/pg_control' or die "pg_control: $!";
	syswrite $control, 'new name';
	close $control or die "pg_control: $!";
	system_or_bail('pg_resetwal', '-f', $early->data_dir);
}
else
{
	system_or_bail('pg_createsubscriber', '-D', $early->data_dir, '-P', $source->connstr('postgres'), '-d', 'postgres',
		'-s', $early->host, '-p', $early->port);
}
$early->start;
is_copy($early, 'a standby that was made into a subscriber');
like($early->sql($check), qr/^error\|server\|$is_copy 7$/, 'has a row in the check');
$early->stop;

# A snapshot has its source's inode and birth time.
$source->stop;
for my $boot (undef, 'later')
{
	my $snapshot = cold_copy($source, 'snapshot' . ($boot // ''));
	$snapshot->{env} = { LD_PRELOAD => "$ENV{TESTDIR}/tmp_check/shim.so", SHIM_SNAPSHOT_OF => $source->data_dir,
		SHIM_HOSTNAME => (run_command(['hostname']))[0] };
	is_copy(start_on($snapshot, boot => $boot), 'a snapshot that is mounted beside its source' . ($boot ? ', after a reboot' : ''));
	$snapshot->stop;
}
my $cold = cold_copy($source, 'cold');
$cold->start;
is_copy($cold, "a copy of a stopped server's files");
$cold->stop;

my $data = $source->data_dir;
rename $data, "$data.real" or die "rename: $!";
system_or_bail('cp', '-a', $source->backup_dir . '/copy', $data);
is_copy(start_on($source, boot => 'other'), 'a restore with the same host name, path and port on another machine');
$source->stop;
system_or_bail('rm', '-r', $data);
rename "$data.real", $data or die "rename: $!";

$source->start;
generates($source, 'the source generates all along');
$source->stop('immediate');
is_copy(start_on($source, host => 'other', boot => 'other'), "a running server's disk on another machine");
$source->sql('SELECT snowflake_accept_copy(), snowflake_nextval()');
$source->stop('immediate');
ok(run_log([ 'postgres', '--single', '-D', $data, 'postgres' ], '<', '/dev/null'), 'such a disk recovers in single-user mode');
is_copy(start_on($source, host => 'third', boot => 'third'), 'and is still a copy, although it then starts cleanly');

done_testing();
