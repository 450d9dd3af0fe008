# The examples of docs/converting.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives quotes examples);
use Snowflake::Writers qw(beside_writers);
use Test::More;

my ($node, $printed) = open_page('converting');
quotes(($printed->{'Converting a schema'} =~ /\A((?:.*\n){8})/)[0], 'the dry run is as shown');
quotes($printed->{Risks}, 'and so are the risks');
gives(q{SELECT tbl FROM snowflake_columns WHERE tbl::text IN ('cities', 'countries')}, 'cities', 'a table is excluded');
gives('SELECT pg_typeof(min(manager_staff_id)) FROM managers', 'bigint', 'a holder under a view is widened');

my ($setup, @steps) = examples('converting', 'A large table, online');
like($node->sql($setup), qr/index payments_account_id_idx\nrule _RETURN on view payers/, 'what depends on the columns is listed');

# Between this id and the others lie trillions of spans of 10,000.
$node->sql(q{INSERT INTO payments VALUES (1, 1); CREATE TABLE before AS SELECT id, account_id::bigint FROM payments;
	ALTER DATABASE postgres SET temp_file_limit = '100MB'});
my $written = beside_writers($node, join('', @steps), <<'SQL');
INSERT INTO accounts (name) VALUES ('new');
INSERT INTO payments (account_id) VALUES (1);
\set id random(1, 50000)
UPDATE accounts SET name = 'changed' WHERE id = :id;
UPDATE payments SET account_id = account_id WHERE account_id = :id;
SELECT name FROM payers WHERE account_id = :id;
SQL
is($node->sql('SELECT (SELECT count(DISTINCT id) FROM accounts), count(*) - 1 FROM payers'),
	join('|', (50_000 + $written) x 2), "no row is lost, of $written more");
is($node->sql('SELECT count(*) FROM payments JOIN before USING (id, account_id)'), 50_001, 'each refers to what it did');
is($node->sql(q{SELECT max(id) > 2 ^ 32, pg_typeof(min(id)), (SELECT bool_and(convalidated) FROM pg_constraint) FROM accounts}),
	't|bigint|t', 'the key is converted, and its constraints hold');

done_testing();
