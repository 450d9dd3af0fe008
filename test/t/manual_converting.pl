# The examples of docs/converting.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page quotes examples);
use Snowflake::Writers qw(beside_writers);
use Test::More;

my ($node, $printed) = open_page('converting');
quotes(($printed->{'Converting a schema'} =~ /\A((?:.*\n){8})/)[0], 'the dry run is as shown');

my ($setup, @steps) = examples('converting', 'A large table, online');
$node->sql($setup);
my $written = beside_writers($node, join('', @steps), <<'SQL');
INSERT INTO accounts (name) VALUES ('new');
INSERT INTO payments (account_id) VALUES (1);
\set id random(1, 50000)
UPDATE accounts SET name = 'changed' WHERE id = :id;
UPDATE payments SET account_id = :id WHERE id = :id;
SQL
is($node->sql('SELECT (SELECT count(DISTINCT id) FROM accounts), count(*) FROM payments JOIN accounts a ON a.id = account_id'),
	join('|', (50_000 + $written) x 2), "no row is lost, of $written more");
is($node->sql('SELECT count(*) FROM payments WHERE id <= 50000 AND account_id = id'), 50_000, 'each refers to what it did');
is($node->sql(q{SELECT max(id) > 2 ^ 32, pg_typeof(min(id)), (SELECT bool_and(convalidated) FROM pg_constraint) FROM accounts}),
	't|bigint|t', 'the key is converted, and its constraints hold');

done_testing();
