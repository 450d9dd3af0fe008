# The examples of docs/recipes.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page examples gives uses_the_key);
use Test::More;

my ($node, $printed) = open_page('recipes');
gives(q{SELECT count(DISTINCT id) FILTER (WHERE created_at = '2025-05-01 12:00Z'),
		bool_and(snowflake_timestamp(id, 'standard') = created_at), min(created_at)::date
	FROM imported}, '1001|t|2025-02-01', 'back-filled rows have their own time');
gives('INSERT INTO imported (created_at) VALUES (now()) RETURNING id > (SELECT max(id) FROM imported)',
	't', 'and new rows follow them');

is($printed->{'An earlier epoch'}, "new\n", 'a custom epoch decodes');
gives('SELECT app_time(min(id)) FROM notes', '2012-03-04 12:00:00+00', 'and takes rows from before 2025');
uses_the_key('notes WHERE app_time(id)');

my ($prepare) = slurp_file('docs/recipes.md') =~ /^(PREPARE page.*?;)/ms;
my @pages;
for (my $page = $printed->{'Keyset pagination'}; $page =~ /\|(\w+)$/;)
{
	my $cursor = $1;
	push @pages, join ',', $page =~ /^(\d+)\|/mg;
	$page = $node->sql("$prepare EXECUTE page ('$cursor')", 'recipes');
}
is("@pages", '7,6,5 4,3,2 1', 'pages give each row once, newest first');

gives(q{SELECT created_at FROM messages WHERE id = 1; SELECT created_at = snowflake_timestamp(id, 'standard') FROM messages WHERE id > 1},
	"\nt", 'created_at is generated, and is NULL for a fixture');
is($printed->{'A generated created_at'}, "7\n", 'or comes from a view');

# The page's database has the switch by now, so these run in one that does not.
my ($stored, $view) = examples('recipes', 'A generated created_at');
like($node->sql((examples('recipes', 'Keyset pagination'))[0] . $view . 'SET enable_seqscan = off; EXPLAIN SELECT FROM timed_feed WHERE created_at > now()'),
	qr/Index Cond: \(id >= /, 'a condition on the view uses the primary key');
like($node->error_of($stored =~ s/ STORED//r), $node->pg_version >= 18 ? qr/0A000: .*user-defined function/ : qr/42601/, 'the column cannot be virtual');

gives(q{SELECT count(*), min(snowflake_shard(id, 'instagram')), max(snowflake_shard(id, 'instagram')),
		max(snowflake_timestamp(id, 'instagram')) - min(snowflake_timestamp(id, 'instagram')) < '1 hour'
	FROM photos}, '2|1341|1341|t', "Instagram's ids and ours decode alike");
like($printed->{'Coming from pgEdge'}, qr/\A1\n.*\n1\n\z/s, "both of pgEdge's field orders give its node");
gives(q{SELECT snowflake_shard(id, 'pgedge') FROM invoices ORDER BY id}, "1\n7", "our ids follow pgEdge's");

done_testing();
