# The examples of docs/clients.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives);
use Test::More;

my ($node, $printed) = open_page('clients');
like($printed->{'The type snowflake_id'}, qr/^\[\{"id": "(\d+)", "body": "hello"\}\]\n"\1"$/, 'JSON has strings');
gives("SELECT DISTINCT json_typeof(to_json(id)) FROM ($_) s (id)", 'number', "a number again: $_")
  for 'SELECT id + 1 FROM posts', 'SELECT nullif(id, 0) FROM posts', 'SELECT CASE WHEN true THEN id ELSE 0::bigint END FROM posts',
  'SELECT 0::bigint UNION SELECT id FROM posts';
like($node->error_of('SELECT FROM posts WHERE id = 1.0', 'clients'), qr/42883/, 'no comparison with a numeric');
like($printed->{UUIDs}, qr/\|t$/, 'a UUID reads back');
like($printed->{'Reading a new id'}, qr/^(\d+)\n\1$/, 'RETURNING and snowflake_currval() agree');
like($node->error_of('INSERT INTO orders DEFAULT VALUES; SELECT lastval()', 'clients'),
	qr/55000: lastval is not yet defined/, 'lastval() does not see the id');
is($node->sql(q{CREATE TABLE quiet AS SELECT snowflake_nextval() AS id, n % 2 AS turn FROM generate_series(1, 1600) n WHERE pg_sleep(0.001 + n * 0) IS NOT NULL;
		SELECT count(*), min(n) > 130 FROM (SELECT count(*) AS n FROM quiet GROUP BY turn, id % 4) s}, 'clients'),
	'8|t', 'remainders are even at low traffic, also for two tables that take turns');

done_testing();
