package Snowflake::Copies;

# What the tests of copied data share: a table of ids, promise 3 as a test, and
# ways to run a server as if on another machine.

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(fill ids_carry_on start_on cold_copy generates is_copy $is_copy);

our $is_copy = qr/this server is a copy of another that used snowflake shard/;

sub fill
{
	my ($node, $database) = @_;
	return $node->sql(
		'SET client_min_messages = warning;
		 CREATE TABLE IF NOT EXISTS t (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
		 INSERT INTO t SELECT FROM generate_series(1, 20000)', $database);
}

# For a server whose clock is far behind its data.  It must refuse, and once
# allowed to run on logical time, issue ids above all those in the table.
sub ids_carry_on
{
	my ($node, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$node->configure('snowflake.max_drift' => '1s');
	$node->refuses(qr/55000: clock is \d+ ms behind/, "$name: refused", $database);
	$node->configure('snowflake.max_drift' => -1);
	return is($node->sql('SELECT snowflake_nextval() > max(id) FROM t', $database),
		't', "$name: new ids exceed the old");
}

# start_on(NODE, host => NAME, boot => ID, options => SERVER OPTIONS): starts a stopped
# server in namespaces of its own, with that host name and that id of the kernel's boot.
sub start_on
{
	my ($node, %machine) = @_;
	my $script = '';
	$script .= "hostname $machine{host};" if $machine{host};
	if ($machine{boot})
	{
		my $file = $node->basedir . "/boot_$machine{boot}";
		append_to_file($file, "$machine{boot}\n") unless -e $file;
		$script .= "mount --bind '$file' /proc/sys/kernel/random/boot_id;";
	}

	# Only root may mount, and root may not run the server.
	local %ENV = (%ENV, %{ $node->{env} // {} });
	system_or_bail(qw(unshare --map-root-user --uts --mount sh -ec), "$script exec \"\$@\"", 'sh',
		'unshare', "--map-user=$>", qw(pg_ctl start -s -D), $node->data_dir, '-l', $node->logfile, '-o', $machine{options} // '');
	$node->_update_pid(1);
	return $node;
}

# A stopped server whose files are copied from one that is stopped or idle.
sub cold_copy
{
	my ($source, $name) = @_;
	my $copy = ref($source)->new($name);
	system_or_bail('cp', '-a', $source->data_dir, $copy->data_dir);
	unlink $copy->data_dir . '/postmaster.pid';
	$copy->configure(port => $copy->port);
	return $copy;
}

# A test that the server generates, and that the check has nothing to say.
sub generates
{
	my ($node, $name, $shard) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my (undef, $output, $error) = $node->psql('postgres', 'SELECT snowflake_shard(snowflake_nextval()); SELECT problem FROM snowflake_check()');
	return is("$output$error", $shard // 7, $name);
}

sub is_copy
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($node->error_of('SELECT snowflake_nextval()'), qr/55000: $is_copy 7\n/, $name);
}

1;
