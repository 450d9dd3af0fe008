# Random whole statements give the same answers with the extension's decoder as with an opaque one.
# Where tables have ids that hold no time, a statement may raise 22003 instead, unless it has a later
# lower bound for each table.  No such id is ever selected by its time.
# test/lib/Snowflake/Statements has the grammar.
#
# STATEMENTS says how many to run, and SEED which.  With KEEP=yes, the scene of the first fault is kept.
use strict;
use warnings;

use List::Util qw(head);
use POSIX      qw(ceil);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Statements::Commands;
use Snowflake::Statements::Comparison qw(compare);
use Snowflake::Statements::Scene;
use Test::More;

my $seed = $ENV{SEED} // 1;
my $per_scene = 200;
my @layouts = (qw(standard instagram standard sonyflake js53 mastodon), 'tick=1s, time=55, shard=0, sequence=8');

# A fault in the planner can take all the machine's memory and ignore a cancel, so each backend has hard limits.
my $node = Snowflake::Node->create('main',
	conf => { jit => 'off', autovacuum => 'off', restart_after_crash => 'on', log_min_error_statement => 'panic' });
system_or_bail('prlimit', "--pid=$node->{_pid}", '--as=' . 2**30, '--cpu=300');

my %count;
for my $number (0 .. ceil(($ENV{STATEMENTS} // 2800) / $per_scene) - 1)
{
	srand $seed * 100_003 + $number;
	my ($layout, $timeless) = ($layouts[ $number % @layouts ], $number % 2);
	my $scene = Snowflake::Statements::Scene->new($node, $layout, $timeless);
	my @statements = map { Snowflake::Statements::Commands->generate($scene) } 1 .. $per_scene;
	compare($scene, @statements);

	for my $statement (@statements)
	{
		$count{$_}++ for 'all', $statement->{verdict}, $statement->{bounded} ? 'bounded' : ();
		next unless defined $statement->{plan};
		$count{explained}++;
		$count{rewritten}++ if $statement->{plan} =~ /\b(id|other)\S* [<>]= /;
	}
	note "invalid: $_->{expected}" for grep { $_->{verdict} eq 'invalid' } @statements;

	my @faults = sort { length "@{ $a->{script} }" <=> length "@{ $b->{script} }" } grep { $_->{fault} } @statements;
	is(scalar @faults, 0, "seed $seed, scene $number: $layout" . ($timeless ? ', with ids that hold no time' : ''));
	diag(join ";\n", "-- $_->{fault}", @{ $_->{script} }, '') for head 5, @faults;
	last if @faults && ($ENV{KEEP} // '') eq 'yes';
}

note join ', ', map { "$count{$_} $_" } sort keys %count;
cmp_ok($count{invalid} // 0, '<', 0.03 * $count{all},      'few statements are invalid');
cmp_ok($count{rows},         '>', 0.4 * $count{all},       'many give rows');
cmp_ok($count{rewritten},    '>', 0.4 * $count{explained}, 'and many are rewritten');

done_testing();
