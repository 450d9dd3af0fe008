# "make installcheck", with each of its files as one test.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);

my ($output, $errors) = run_command(
	[ 'make', '-s', 'installcheck', "PG_CONFIG=$ENV{PG_CONFIG}" ]);
for my $name (map { m{(\w+)\.out} } glob 'expected/*.out')
{
	ok(scalar($output =~ /^(test $name +\.\.\. ok|ok \d+ +- $name) /m), $name);
}
if (!Test::More->builder->is_passing)
{
	diag($errors, -e 'regression.diffs' ? slurp_file('regression.diffs') : '');
	system_log('cp', '-r', 'results', $ENV{TESTLOGDIR});
}

done_testing();
