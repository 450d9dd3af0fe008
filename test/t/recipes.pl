# The manual's recipes, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(docs_server run_page);
use Test::More;

my $node = docs_server();
my ($database, $printed);

sub open_page
{
	($database) = @_;
	$printed = run_page($node, "docs/$database.md");
	return;
}

sub gives
{
	my ($sql, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($node->sql($sql, $database), $expected, $name);
}

sub uses_the_key
{
	my ($from) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($node->sql("SET enable_seqscan = off; EXPLAIN SELECT FROM $from > now()", $database),
		qr/Index Cond: \(id >= /, "$from uses the primary key");
}

# The page quotes this output word for word.
sub quotes
{
	my ($output, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($output && index(slurp_file("docs/$database.md"), $output) >= 0, $name);
}

open_page('recipes');
gives(q{SELECT count(DISTINCT id) FILTER (WHERE created_at = '2019-05-01 12:00Z'),
		bool_and(snowflake_timestamp(id, 'epoch=2010-01-01') = created_at), min(created_at)::date
	FROM imported}, '10000|t|2012-01-01', 'back-filled rows have their own time');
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
	$page = $node->sql("$prepare EXECUTE page ('$cursor')", $database);
}
is("@pages", '7,6,5 4,3,2 1', 'pages give each row once, newest first');

gives('SELECT created_at = snowflake_timestamp(id) FROM messages', 't', 'created_at is generated');
is($printed->{'A generated created_at'}, "7\n", 'or comes from a view');
uses_the_key('timed_feed WHERE created_at');

gives(q{SELECT count(*), min(snowflake_shard(id, 'instagram')), max(snowflake_shard(id, 'instagram')),
		max(snowflake_timestamp(id, 'instagram')) - min(snowflake_timestamp(id, 'instagram')) < '1 hour'
	FROM photos}, '2|1341|1341|t', "Instagram's ids and ours decode alike");
like($printed->{'Coming from pgEdge'}, qr/^0\|1\n/, "the shard tells pgEdge's field order");
gives(q{SELECT snowflake_shard(id, 'pgedge, order=sequence_first') FROM invoices ORDER BY id},
	"1\n7", "our ids follow pgEdge's");

open_page('clients');
like($printed->{JSON}, qr/^\[\{"id": "(\d+)", "body": "hello"\}\]\n"\1"$/, 'JSON has strings');
like($printed->{UUIDs}, qr/\|t$/, 'a UUID reads back');
like($printed->{ORMs}, qr/^(\d+)\n\1$/, 'RETURNING and snowflake_currval() agree');
like($node->error_of('INSERT INTO orders DEFAULT VALUES; SELECT lastval()', $database),
	qr/55000: lastval is not yet defined/, 'lastval() does not see the id');
is($printed->{'Do not bucket by `id % n`'}, "1|16\n", 'a remainder is skewed, and a hash is not');

open_page('time-queries');
quotes(($printed->{'Time queries and partitions'} =~ /(Index Cond.*)/)[0], 'the plan is as shown');
gives(q{SELECT tableoid::regclass FROM events WHERE kind = 'late'},
	'events_2025_06_02', 'a row moves out of the default partition');

open_page('converting');
quotes(($printed->{'Converting a schema'} =~ /\A((?:.*\n){4})/)[0], 'the dry run is as shown');

done_testing();
