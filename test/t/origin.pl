# A copy of a server that starts beside its source is noticed.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $is_copy = qr/this server is a copy of another that used snowflake shard/;
my $source = Snowflake::Node->create('source', clock => 0, init => { allows_streaming => 1 },
	conf => { 'snowflake.logical_shards' => '1-2' });
$source->sql('CREATE DATABASE other TEMPLATE postgres; ALTER DATABASE other SET snowflake.shard_id = 20');
$source->sql('SELECT snowflake_nextval(), snowflake_nextval(shard => 1)', $_) for qw(postgres other);
ok($source->log_contains(qr/generating ids with shard 7/), 'the shard in use is logged');
my $check = 'SELECT severity, object, problem FROM snowflake_check()';

my $copy = $source->copy('copy');
like($copy->sql($check), qr/^warning\|server\|$is_copy 7$/, 'the check reports a copy');
is($copy->error_of('SELECT snowflake_nextval()'), '', 'which still generates');
ok($copy->log_contains(qr/$is_copy 7\n.*copied from host ".*", directory ".*source_data.*", port/), 'and logs where it came from');

my $session = $copy->session;
$session->query_safe("BEGIN; SELECT count(*) FROM snowflake_nextvals(128 * 500, 'js53')");
$copy->configure('snowflake.on_copy' => 'refuse');
is(($session->query("SELECT snowflake_nextval('js53');\n\\echo :SQLSTATE"))[0], '55000', 'refuse stops an open transaction');
$session->quit;
$copy->restart('immediate');
$copy->refuses(qr/55000: $is_copy 7/, 'it is still a copy after a restart');
unlike($copy->status('problem') || 'directory', qr/directory/, 'and shows no path to a client');

$copy->configure('snowflake.on_copy' => 'allow');
is($copy->sql("SELECT snowflake_shard(snowflake_nextval()); $check"), 7, 'allow is silent');
$copy->configure('snowflake.on_copy' => 'refuse', 'snowflake.shard_id' => 8);
is($copy->sql("SELECT snowflake_shard(snowflake_nextval()); $check"), 8, 'another shard ends it');
$copy->restart;
$copy->refuses(qr/55000: $is_copy 20/, "but not for a database that keeps the source's shard", 'other');
like($copy->error_of('SELECT snowflake_nextval(), snowflake_nextval(shard => 1)'), qr/$is_copy 1\b/, 'nor for a logical shard');

my $second = $copy->copy('second');
$second->refuses(qr/$is_copy 8/, 'a copy of the copy');
$second->configure('snowflake.shard_id' => 7);
$second->refuses(qr/$is_copy 7/, 'must avoid the first source too');
$second->stop;

like($copy->error_of('CREATE ROLE plain; SET ROLE plain; SELECT snowflake_accept_copy()'), qr/42501/, 'accepting needs a right');
$copy->sql('SELECT snowflake_accept_copy()');
$copy->restart('immediate');
is($copy->error_of('SELECT snowflake_nextval()', 'other'), '', 'and it lasts');
$copy->stop;

# Each part of the place counts by itself.
$source->configure('snowflake.on_copy' => 'refuse');
$source->{env} = { SHIM_HOSTNAME => 'elsewhere' };
$source->restart;
$source->refuses(qr/$is_copy/, 'another host');
$source->{env} = {};
$source->restart;
is($source->status('ready'), 't', 'back on its own host, it is no copy');

$source->stop;
my $data = $source->data_dir;
symlink $data, "$data.link" or die "symlink: $!";

sub single_user
{
	my (@options) = @_;
	local $ENV{LD_PRELOAD} = "$ENV{TESTDIR}/tmp_check/shim.so";
	run_log([ 'postgres', '--single', @options, 'postgres' ], '<', \"SELECT snowflake_nextval() AS id\n", '>&', \my $output);
	return $output;
}
like(single_user('-D', "$data.link"), qr/id = "\d+"/, 'a symbolic link is the same directory');
like(single_user('-D', $data, '-p', 1), $is_copy, 'another port');
rename $data, "$data.moved" or die "rename: $!";
like(single_user('-D', "$data.moved"), $is_copy, 'another directory');
rename "$data.moved", $data or die "rename: $!";
$source->start;

for my $preload ('snowflake', '')
{
	my %conf = (conf => { shared_preload_libraries => $preload });
	my $mode = $preload ? 'preloaded' : 'on demand';
	my $standby = $source->copy("standby$preload", init => { has_streaming => 1 }, %conf);
	$source->sql('CREATE TABLE wal (); DROP TABLE wal');
	$source->wait_for_catchup($standby);
	is($standby->sql($check), '', "$mode: a standby is no copy") if $preload;
	$standby->promote;
	$standby->restart if $preload;
	is($standby->error_of('SELECT snowflake_nextval()'), '', "$mode: it takes over when it is promoted");
	$standby->restart;
	is($standby->status('ready'), 't', "$mode: for good");

	my $clone = $standby->copy("clone$preload");
	$clone->refuses(qr/$is_copy 7/, "$mode: and a copy of it is noticed");
	$_->stop for $clone, $standby;
}

my $standby = $source->copy('backed_up', init => { has_streaming => 1 });
my $restored = $standby->copy('restored', stopped => 1);
unlink $restored->data_dir . '/standby.signal';
$restored->start;
$restored->refuses(qr/$is_copy 7/, "a standby's backup is a copy");
$_->stop for $restored, $standby, $source;
system_or_bail('cp', $standby->data_dir . '/snowflake.origin', $data);
$source->start;
is($source->error_of('SELECT snowflake_nextval()'), '', 'but not in the place of its primary');

$copy = $source->copy('damaged', stopped => 1);
truncate $copy->data_dir . '/snowflake.origin', 100 or die "truncate: $!";
$copy->configure('snowflake.shard_id' => '010');
$copy->start;
is($copy->error_of('SELECT snowflake_nextval()'), '', 'a damaged file stops nothing');
ok($copy->log_contains(qr/"snowflake.origin" is unreadable.*generating ids with shard 8/s), 'but is logged, and so is a shard in octal');

done_testing();
