# The examples of docs/time-queries.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives quotes);
use Test::More;

my ($node, $printed) = open_page('time-queries');
quotes(($printed->{'Time queries'} =~ /(Index Cond.*)/)[0], 'the plan is as shown');
is($printed->{'Which time an id holds'}, "1\n", "a lower bound that is cut to the tick finds the transaction's own row");

$node->sql('INSERT INTO posts SELECT FROM generate_series(1, 10000); ANALYZE', 'time-queries');
my $plans = $node->sql(join('', map { "EXPLAIN $_" } slurp_file('docs/time-queries.md') =~ /^(SELECT .* FROM timed_posts.*)/mg),
	'time-queries');
is(scalar(() = $plans =~ /Scan Backward using posts_pkey/g), 4, 'order, pages and extremes use the primary key');

is($printed->{'Ids that hold no time'}, "from a counter|\n0\n", 'a counter id is shown without a time, and is left out by a lower bound');
gives('SELECT count(*) FROM posts WHERE id = 1', 0, 'and is taken by comparing the id');

done_testing();
