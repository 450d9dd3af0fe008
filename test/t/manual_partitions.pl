# The examples of docs/partitions.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs    qw(open_page gives examples);
use Snowflake::Writers qw(beside_writers);
use Test::More;

my ($node, $printed) = open_page('partitions');
gives(q{SELECT tableoid::regclass FROM events WHERE kind = 'late'},
	'events_2025_06_02', 'a row moves out of the default partition');
like($printed->{Dropping}, qr/\npublic\.events_2025_03_01\npublic\.events_2025_03_02\n\z/, 'old partitions are dropped');

my ($setup, $recipe) = examples('partitions', 'Partitioning a live table');
$node->sql($setup . q{
	CREATE ROLE keeper; CREATE ROLE clerk; ALTER TABLE logs OWNER TO keeper;
	GRANT SELECT, INSERT (id, line) ON logs TO clerk; GRANT SELECT ON errors TO clerk;
	CREATE FUNCTION trim_line() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.line := btrim(NEW.line); RETURN NEW; END';
	CREATE TRIGGER trim_line BEFORE INSERT ON logs FOR EACH ROW EXECUTE FUNCTION trim_line();
	INSERT INTO hosts VALUES (1); INSERT INTO logs VALUES (1, 1, 'error from before a conversion');
	INSERT INTO alerts SELECT id FROM logs LIMIT 1000});

for my $case (
	[ 'CREATE MATERIALIZED VIEW m AS TABLE logs', 'DROP MATERIALIZED VIEW m', 'materialized view m' ],
	[ 'CREATE POLICY p ON logs USING (true)', 'DROP POLICY p ON logs', 'policy p' ],
	[ 'ALTER TABLE logs ENABLE ROW LEVEL SECURITY', 'ALTER TABLE logs DISABLE ROW LEVEL SECURITY', 'row security' ],
	[ 'CREATE PUBLICATION p FOR TABLE logs', 'DROP PUBLICATION p', 'publication p' ],
	[ 'CREATE FUNCTION f() RETURNS bigint RETURN (SELECT count(*) FROM logs)', 'DROP FUNCTION f', 'function f' ],
	[ 'ALTER TABLE logs ADD n int GENERATED ALWAYS AS IDENTITY', 'ALTER TABLE logs DROP n', 'logs_n_seq|identity column' ],
	[ 'ALTER TABLE logs ADD cause bigint REFERENCES logs', 'ALTER TABLE logs DROP cause', 'constraint logs_cause_fkey' ],
	[ 'ALTER TABLE logs DISABLE TRIGGER trim_line', 'ALTER TABLE logs ENABLE TRIGGER trim_line', 'trigger trim_line' ])
{
	my ($make, $remove, $named) = @$case;
	$node->sql($make);
	like($node->error_of($recipe), qr/ERROR: .*logs_old.*($named)/, "the script stops for $named");
	$node->sql($remove);
}

my $written = beside_writers($node, $recipe, <<'SQL');
INSERT INTO logs (host_id, line) VALUES (1, 'new');
INSERT INTO alerts VALUES (1);
SELECT FROM errors WHERE id = 1;
SQL
is($node->sql('SELECT count(*) FROM logs'), 50_001 + $written, "no row is lost, of $written more");
my $later = q{snowflake_min_id(now() + '3 days', 'standard')};
like($node->sql("SET ROLE clerk; INSERT INTO logs (id, line) VALUES ($later, ' error, later ') RETURNING tableoid::regclass"),
	qr/^logs_\d{4}_/, 'later ids go to the new partitions, under the old grants');
is($node->sql('SET ROLE clerk; SELECT line FROM errors WHERE id > 1'), 'error, later', 'the view shows them, and the trigger has fired');
is($node->sql(q{SELECT reloptions FROM pg_class WHERE relname = 'errors'; SELECT relowner::regrole FROM pg_class WHERE relname = 'logs'}),
	"{security_barrier=true}\nkeeper", 'options and the owner are kept');
is($node->sql(q{INSERT INTO alerts SELECT max(id) FROM logs; DELETE FROM logs WHERE line = 'error, later' OR id = 1; SELECT count(*) FROM alerts}),
	1000, 'a foreign key can refer to them, and still cascades');
like($node->error_of("INSERT INTO logs VALUES ($later, 2)"), qr/23503: .*logs_host_id_fkey/, 'and their own is checked');

done_testing();
