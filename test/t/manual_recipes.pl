# The examples of docs/recipes.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives uses_the_key);
use Test::More;

my ($node, $printed) = open_page('recipes');
gives(q{SELECT count(DISTINCT id) FILTER (WHERE created_at = '2019-05-01 12:00Z'),
		bool_and(snowflake_timestamp(id, 'epoch=2010-01-01') = created_at), min(created_at)::date
	FROM imported}, '1001|t|2012-01-01', 'back-filled rows have their own time');
gives('INSERT INTO imported (created_at) VALUES (now()) RETURNING id > (SELECT max(id) FROM imported)',
	't', 'and new rows follow them');

is($printed->{'A custom epoch, written once'}, "first\n", 'a custom epoch decodes');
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

gives('SELECT created_at = snowflake_timestamp(id) FROM messages', 't', 'created_at is generated');
is($printed->{'A generated created_at'}, "7\n", 'or comes from a view');
uses_the_key('timed_feed WHERE created_at');

gives(q{SELECT count(*), min(snowflake_shard(id, 'instagram')), max(snowflake_shard(id, 'instagram')),
		max(snowflake_timestamp(id, 'instagram')) - min(snowflake_timestamp(id, 'instagram')) < '1 hour'
	FROM photos}, '2|1341|1341|t', "Instagram's ids and ours decode alike");
like($printed->{'Coming from pgEdge'}, qr/\A1\n.*\n1\n\z/s, "both of pgEdge's field orders give its node");
gives(q{SELECT snowflake_shard(id, 'pgedge') FROM invoices ORDER BY id}, "1\n7", "our ids follow pgEdge's");

done_testing();
