# The same server, or the standby that replaces it, is never taken for a copy.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(start_on generates is_copy);
use Snowflake::Node;
use Snowflake::Util qw(wait_until);
use Test::More;

my $node = Snowflake::Node->create('main', init => { allows_streaming => 1 },
	conf => { 'snowflake.reserve' => 10, wal_keep_size => '1GB' });
my $data = $node->data_dir;
my $check = 'SELECT severity, problem FROM snowflake_check()';

# An image's init scripts run on a temporary server.
$node->stop;
my $port = PostgreSQL::Test::Cluster::get_free_port();
start_on($node, host => 'init-job', options => "-p $port");
system_or_bail('psql', '-X', '-h', $node->host, '-p', $port, '-c', 'SELECT snowflake_nextval()', 'postgres');
$node->stop;
generates(start_on($node, host => '3f4a9c1b2e07'), 'after init scripts with another host name and port');
$node->stop;
generates(start_on($node, host => '81d0c5e2aa3b'), 'a new container after a clean stop');
$node->stop('immediate');
generates(start_on($node, host => 'c09e7712f4d6'), 'a new container after a kill');
$node->stop('immediate');
generates(start_on($node, host => 'c09e7712f4d6', boot => 'second'), 'the same container after a power cut');
$node->stop('immediate');
generates(start_on($node, host => 'c09e7712f4d6.example.org', boot => 'third'), 'a host whose name gains its domain in a power cut');
$node->stop('immediate');
generates(start_on($node, host => 'c09e7712f4d6', boot => 'second'), 'and loses it again');
$node->stop('immediate');
generates(start_on($node, host => '5b6e01d9c3f8', boot => 'second'), 'and a new one in that boot');

# It cannot tell this from a snapshot of the stopped server, so it asks.
my $moved = qr/^7\nwarning\|this server has moved, or is a copy of another that used snowflake shard 7$/;
my $draw = "SELECT snowflake_shard(snowflake_nextval()); $check";
$node->stop;
start_on($node, host => 'e2a4f6081b3d');

# Only a preloaded library sees that start before the kill hides how the server had stopped.
if ($Snowflake::Node::preload)
{
	$node->stop('immediate');
	start_on($node, host => 'e2a4f6081b3d');
}
like($node->sql($draw), $moved, 'a new container after a reboot generates, with a warning');
$node->restart('immediate');
like($node->sql($draw), $moved, 'which lasts');
$node->sql('SELECT snowflake_accept_copy()');
generates($node, 'until it is accepted');
$node->stop;

sub single_user
{
	my (@options) = @_;
	run_log([ 'postgres', '--single', @options, 'postgres' ], '<',
		\"SELECT snowflake_nextval() AS id, (SELECT count(*) FROM snowflake_check()) AS problems\n", '>&', \my $output);
	return $output =~ /id = "\d+".*problems = "(\d+)"/s ? $1 : $output;
}
symlink $data, "$data.link" or die "symlink: $!";
is(single_user('-D', "$data.link"), 0, 'a symbolic link');
is(single_user('-D', $data, '-p', 1), 0, 'another port');
rename $data, "$data.moved" or die "rename: $!";
is(single_user('-D', "$data.moved"), 0, 'a renamed directory');
system_or_bail('cp', '-a', "$data.moved", $data);
system_or_bail('rm', '-r', "$data.moved");
$node->start;
like($node->sql($draw), $moved, 'a directory that was moved to another disk generates, with a warning');
$node->sql('SELECT snowflake_accept_copy()');

sub restore_in_place
{
	my ($backup) = @_;
	$node->stop('immediate');
	system_or_bail('rm', '-r', $data);
	system_or_bail('cp', '-a', $backup, $data);
	unlink "$data/standby.signal";
	$node->configure(port => $node->port);
	return $node->start;
}
$node->backup('base');
restore_in_place($node->backup_dir . '/base');
generates($node, 'a restore in place');

sub standby
{
	my ($name) = @_;
	my $standby = $node->copy($name, init => { has_streaming => 1 });
	$standby->await("SELECT status = 'streaming' FROM pg_stat_wal_receiver");
	return $standby;
}

my $standby = standby('promoted');
$standby->promote;
$standby->configure(primary_conninfo => '');
generates($standby, 'a promoted standby whose primary_conninfo was then removed');
$standby->restart;
generates($standby, 'and after a restart');
my $clone = $standby->copy('clone');
is_copy($clone, 'a copy of it is noticed');
$_->stop for $clone, $standby;

$standby = standby('restarted');
$standby->promote;
$standby->restart('immediate');
generates($standby, 'a standby that is promoted, and restarted before its first id');
$standby->stop;

$standby = $node->copy('late', stopped => 1);
$standby->set_standby_mode;
$standby->start;
like($standby->sql($check), qr/will refuse/, 'a standby without a primary');
$standby->configure(primary_conninfo => $node->connstr);
$standby->await("SELECT status = 'streaming' FROM pg_stat_wal_receiver");
$standby->promote;
generates($standby, 'takes over once it has been given one');
$standby->stop;

$standby = standby('backed_up');
is($standby->sql($check), '', 'a streaming standby has no problem');
$standby->backup('of_standby');

# After a power cut, Patroni starts the surviving member without a primary.
$standby->stop('immediate');
$standby->configure(primary_conninfo => '');
start_on($standby, boot => 'second');
$standby->promote;
generates($standby, 'a standby that comes back without its primary');
$standby->stop;

restore_in_place($standby->backup_dir . '/of_standby');
generates($node, "a standby's backup in the place of its primary");

# The restore has left a primary_conninfo that is the same as a new standby's, as
# happens where all standbys name their primary by one address.  These start while
# the primary is down.
for my $streams (0, 1)
{
	$standby = $node->copy("killed$streams", init => { has_streaming => 1 }, stopped => 1);
	my $file = $standby->data_dir . '/snowflake.origin';
	$node->stop;
	$standby->start;
	$standby->sql($check) unless $Snowflake::Node::preload;
	my $waiting = slurp_file($file);
	if ($streams)
	{
		$node->start;
		$standby->await("SELECT status = 'streaming' FROM pg_stat_wal_receiver");
		$standby->sql($check) unless $Snowflake::Node::preload;
		wait_until('the verdict is saved', sub { slurp_file($file) ne $waiting });
		$node->stop;
	}

	# A start fails while any old process is left, and then takes the old pid for its own.
	$standby->kill9;
	wait_until('the standby starts again', sub { delete $standby->{_pid}; $standby->start(fail_ok => 1) });
	$standby->promote;
	$streams
	  ? generates($standby, 'a standby whose postmaster is killed after it has streamed')
	  : is_copy($standby, 'a standby that never reached its primary is a copy');
	$standby->stop;
	$node->start;
}

for my $name (qw(same_conninfo new_conninfo))
{
	$standby = standby($name);
	$standby->sql($check) if $name eq 'same_conninfo' && !$Snowflake::Node::preload;
	$_->stop('immediate') for $node, $standby;
	$standby->configure(restore_command => 'false');
	$standby->start;
	$standby->promote;
	generates($standby, "$name: a standby that restarts while its primary is down");
	$standby->stop;
	$node->configure(primary_conninfo => '');
	$node->start;
	$node->next_id;
}

done_testing();
