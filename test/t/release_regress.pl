# Version 1.0's own regression files, run against this library.  It may print
# more than they expect, such as a warning or a new setting, but nothing less.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($released $has_library);
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql("CREATE DATABASE old TEMPLATE template0 ENCODING 'UTF8'");
$node->sql("CREATE EXTENSION snowflake VERSION '1.0'", 'old');

my @names = map { m{(\w+)\.out} } glob "$released/expected/*.out";
is(scalar @names, 14, 'the release has its files');

mkdir "$released/results" or die "mkdir: $!";
chdir $released or die "chdir: $!";
run_log([ $ENV{PG_REGRESS}, '--use-existing', '--dbname=old', '--bindir=', "--outputdir=.",
		'--host=' . $node->host, '--port=' . $node->port, @names ]);
chdir $ENV{TESTDIR} or die "chdir: $!";

# Lines that a later version may change, and why.
my $reworded = join '|', (
	'The keys are epoch',    # there is one more
);

for my $name (@names)
{
	my ($diff, $trouble) = run_command([ 'diff', "$released/expected/$name.out", "$released/results/$name.out" ]);
	my @lost = grep { $_ !~ $reworded } $diff =~ /^< (.*)/mg;

	# PostgreSQL 19 names its InitPlans differently.
	@lost = grep { !/subquery/ } @lost unless $has_library;
	is(join("\n", @lost, $diff =~ /^> ((?:ERROR|FATAL).*)/mg) . $trouble, '', $name) or diag($diff);
}

done_testing();
