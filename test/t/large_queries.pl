# At ten times the usual size, a query on the time takes memory in proportion to the same query on ids,
# and a cancel stops it.  The benchmark has the cost of planning them.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::LargeQueries qw(large_tables large_queries);
use Snowflake::Node;
use Test::More;

# A fault in the planner can take all the machine's memory and ignore a cancel, so each backend has hard limits.
my $node = Snowflake::Node->create('main', conf => { jit => 'off', max_locks_per_transaction => 256, restart_after_crash => 'on' });
system_or_bail('prlimit', "--pid=$node->{_pid}", '--as=' . 2**31, '--cpu=60');
$node->sql(large_tables());

# The planner calls an immutable function while it folds constants, just before it looks at the tables.
$node->sql(q{CREATE FUNCTION cancel(pid int) RETURNS boolean IMMUTABLE LANGUAGE internal AS 'pg_cancel_backend';
	CREATE FUNCTION peak_kb() RETURNS int RETURN substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)')::int});

# Returns the SQLSTATE of a query in a new backend, and how many kilobytes the backend grew.
sub measure
{
	my ($query) = @_;
	my (undef, $output) = $node->psql('postgres',
		"SELECT peak_kb() AS before, pg_backend_pid() AS pid \\gset\n$query;\nSELECT :'SQLSTATE', peak_kb() - :before", on_error_stop => 0);
	return $output =~ /^(\w{5})\|(\d+)\z/m ? ($1, $2) : ('lost', 'inf');
}

# A test that both queries end with the SQLSTATE, and another that their memory is in proportion.
sub compare
{
	my ($name, $expected, @queries) = @_;
	my ($state, $kb, $state_on_ids, $kb_on_ids) = map { measure($_) } @queries;
	is("$state $state_on_ids", "$expected $expected", "$name: both queries end with $expected");
	return cmp_ok($kb, '<', 3 * $kb_on_ids + 4096, "$name: $kb kB on the time, and $kb_on_ids kB on ids");
}

for my $case (large_queries())
{
	my ($name, @queries) = @$case;
	compare($name,              '00000', @queries);
	compare("$name, cancelled", '57014', map { s/(?= ORDER BY |\z)/ AND cancel(:pid)/r } @queries);
}

done_testing();
