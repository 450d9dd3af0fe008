# "make installcheck", with each of its files as one test, on a server that
# preloads the library and on one that has no setting of ours.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $stock = Snowflake::Node->new('stock');
$stock->init;
$stock->start;

for my $node (Snowflake::Node->create('preloaded'), $stock)
{
	local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
	my ($output, $errors) = run_command([ 'make', '-s', 'installcheck', "PG_CONFIG=$ENV{PG_CONFIG}" ]);
	for my $name (map { m{(\w+)\.out} } glob 'expected/*.out')
	{
		ok(scalar($output =~ /^(test $name +\.\.\. ok|ok \d+ +- $name) /m), $node->name . ": $name");
	}
	next if Test::More->builder->is_passing;
	diag($errors, -e 'regression.diffs' ? slurp_file('regression.diffs') : '');
	system_log('cp', '-r', 'results', $ENV{TESTLOGDIR});
	last;
}

done_testing();
