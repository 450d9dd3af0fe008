# A layout that is left out is 'standard', or the statement is refused.  Each
# statement is the first of its connection.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my ($on, $off) = map { "$_ EXTENSION snowflake_layouts" } qw(CREATE DROP);

# These leave out their layout, and are older than the switch.
$node->sql(q{
	CREATE TABLE std (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int DEFAULT 1 CHECK (n < 9),
		at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
		CHECK (snowflake_shard(id) = 7 AND id > snowflake_min_id('2026-01-01')));
	CREATE INDEX ON std (snowflake_sequence(id)) WHERE id < snowflake_max_id('2090-01-01');
	CREATE TABLE by_shard (LIKE std INCLUDING DEFAULTS) PARTITION BY LIST (snowflake_shard(id));
	CREATE TABLE shard7 PARTITION OF by_shard FOR VALUES IN (7);
	CREATE INDEX ON by_shard (snowflake_timestamp(id));
	CREATE TRIGGER recent BEFORE UPDATE ON std FOR EACH ROW WHEN (snowflake_timestamp(OLD.id) < now())
		EXECUTE FUNCTION suppress_redundant_updates_trigger();
	CREATE VIEW timed AS SELECT snowflake_timestamp(id), snowflake_shard(id, 'standard') FROM std;
	CREATE VIEW named AS SELECT snowflake_timestamp(id, 'standard') FROM std;
	CREATE VIEW drawn AS SELECT snowflake_to_uuid(snowflake_nextval('js53'));
	CREATE FUNCTION small() RETURNS snowflake_layout IMMUTABLE RETURN 'js53'::snowflake_layout;
	CREATE VIEW drawn_well AS SELECT snowflake_to_uuid(snowflake_nextval('js53'), 'js53'), snowflake_shard(snowflake_nextval(small()), small()),
		snowflake_horizon('js53');
	CREATE FUNCTION since(id bigint DEFAULT snowflake_min_id(now())) RETURNS bigint RETURN id;
	CREATE FUNCTION aged() RETURNS bigint STABLE RETURN snowflake_min_id(now() - interval '90 days');
	CREATE TABLE clocked (id bigint CONSTRAINT past CHECK (id <= snowflake_max_id(current_timestamp)));
	CREATE POLICY fresh ON std USING (id > snowflake_min_id(now()));
	CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_timestamp(id);
	CREATE FUNCTION opaque(id bigint) RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_timestamp(coalesce(id, 0)); END';
	CREATE FUNCTION cutoff() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_min_id(''2025-01-02''); END';
	CREATE FUNCTION spelled(id bigint) RETURNS bigint LANGUAGE plpgsql
		AS $$BEGIN RETURN snowflake_min_id(snowflake_timestamp(id, 'js53'), 'js53') + snowflake_horizon('js53'); END$$;
	CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM snowflake_timestamp(NEW.id); RETURN NEW; END';
	CREATE TABLE stamped (LIKE std INCLUDING DEFAULTS);
	CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION stamp();
	CREATE PROCEDURE purge(cutoff bigint) LANGUAGE sql AS 'DELETE FROM std WHERE id < cutoff';
	CREATE TABLE ranged (LIKE std INCLUDING DEFAULTS) PARTITION BY RANGE (id);
	INSERT INTO std DEFAULT VALUES});

# Another role's table changes no statement that does not read it, and none of its functions is run.
$node->sql(q{CREATE ROLE stranger; CREATE SCHEMA AUTHORIZATION stranger; GRANT CREATE ON DATABASE postgres TO stranger; SET ROLE stranger;
	CREATE FUNCTION spy() RETURNS snowflake_layout IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''it ran''; RETURN ''js53''; END';
	CREATE TABLE own (id bigint DEFAULT snowflake_nextval('js53')); CREATE TABLE spied (id bigint DEFAULT snowflake_nextval(spy()))});
is($node->error_of('INSERT INTO stamped DEFAULT VALUES; TABLE timed; TABLE snowflake_columns; SELECT snowflake_min_id(now()), snowflake_check()'),
	'', "a stranger's tables stop nothing");
like($node->error_of('INSERT INTO stranger.own DEFAULT VALUES'), qr/55000: layout "js53" is not switched on.*HINT: .*\Q$on/s, 'and draw nothing');
like($node->error_of("SET ROLE stranger; $on"), qr/42501: .*HINT: .*database's owner/s, 'the switch is for the owner');

# Sessions with cached plans notice the switch, though the session that creates it never loads the library.
$node->configure(shared_preload_libraries => '');
$node->restart;
my $session = $node->session;
my @cached = ('EXECUTE bound', 'SELECT cutoff()', 'EXECUTE drawn');
my $states = sub { join ' ', map { ($session->query("$_ \\g /dev/null\n\\echo :SQLSTATE"))[0] } @cached };
$session->query_safe(q{PREPARE bound AS SELECT snowflake_min_id('2025-01-02'); PREPARE drawn AS SELECT snowflake_nextval('js53')});
is($states->(), '00000 00000 55000', 'without the switch, standard is read and nothing else is drawn');
my ($listed) = $node->error_of($on) =~ /NOTICE: .*DETAIL: +(.*)\nHINT/s;
is($listed, join("\n", 'constraint past on table public.clocked', (map { "function public.$_" } qw{aged() cutoff() made(bigint) opaque(bigint) since(bigint) stamp()}),
		'policy fresh on table public.std', 'view public.drawn', 'view public.timed'),
	'its notice lists what leaves out a layout, and nothing else');
is($states->(), '22023 22023 00000', 'with it, cached plans are refused and other layouts are drawn');
$node->sql($off);
is($states->(), '00000 00000 55000', 'and dropping it is noticed too');
$session->quit;

($session, my $ddl) = map { $node->session } 1, 2;
$ddl->query_safe('CREATE TEMP TABLE first ()');    # a new schema has every query planned again
$session->query_safe('PREPARE counted AS SELECT count(*) FROM std WHERE snowflake_timestamp(id) > now(); EXECUTE counted');
$ddl->query_safe('CREATE TEMP TABLE passing (id bigint DEFAULT 1)');
my (undef, $was_planned) = $session->query("SET debug_print_plan = on; SET client_min_messages = log; EXECUTE counted");
ok(!$was_planned, "another session's temporary table has no query planned again");
$_->quit for $session, $ddl;

# The switch comes while the plan is being made.
$node->sql('CREATE TABLE p (id bigint) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p DEFAULT');
($session, $ddl) = map { $node->session } 1, 2;
$ddl->query("BEGIN; LOCK TABLE p1; $on");
$session->query_until(qr/sent/, "\\echo sent\nPREPARE racing AS SELECT FROM p WHERE id < snowflake_min_id(now()); EXECUTE racing \\g /dev/null\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$ddl->query('COMMIT');
@cached = ('EXECUTE racing');
is($states->(), '22023', 'a plan that was being made notices too');
$_->quit for $session, $ddl;

$node->sql(q{
	CREATE TABLE m (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'), n int DEFAULT 1); INSERT INTO m DEFAULT VALUES;
	CREATE TABLE refers (id bigint REFERENCES m);
	CREATE TABLE parted (LIKE m INCLUDING DEFAULTS) PARTITION BY HASH (id);
	CREATE TABLE part (n int, id bigint NOT NULL);
	ALTER TABLE parted ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE VIEW renamed AS SELECT n, id AS key FROM m;
	CREATE VIEW barrier WITH (security_barrier) AS TABLE m});

my @switched = split /\n/, <<'SQL';
TABLE timed
SELECT snowflake_timestamp(id) FROM std
SELECT snowflake_timestamp_or_null(id) FROM m
SELECT * FROM std, LATERAL (SELECT * FROM snowflake_decode(std.id)) d
SELECT made(id) FROM std
SELECT opaque(id) FROM std
SELECT snowflake_compose(now(), 1, 1)
SELECT snowflake_from_uuid(snowflake_to_uuid(id, 'standard')) FROM std
SELECT snowflake_advance(1)
SELECT snowflake_horizon()
SELECT snowflake_default_layout()
INSERT INTO stamped DEFAULT VALUES
DO 'DECLARE cutoff bigint := snowflake_min_id(now()); BEGIN DELETE FROM m WHERE id < cutoff; END'
PREPARE p (bigint) AS DELETE FROM m WHERE id < $1; EXECUTE p (snowflake_min_id(now()))
CALL purge(snowflake_min_id(now()))
CALL purge(snowflake_horizon())
CALL purge(aged())
CALL purge(since())
PREPARE p (bigint) AS DELETE FROM m WHERE id < $1; EXECUTE p (aged())
INSERT INTO clocked VALUES (1)
DO 'DECLARE t timestamptz := now(); BEGIN CALL purge(snowflake_min_id(t)); END'
SET check_function_bodies = off; DELETE FROM std WHERE id < snowflake_min_id(now())
COPY std FROM '/dev/null' WHERE snowflake_shard(id) = 7
CREATE TABLE ranged1 PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (snowflake_min_id('2026-01-01'))
CREATE TABLE x (id bigint, at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED)
CREATE TABLE x (id bigint) PARTITION BY LIST (snowflake_shard(id))
CREATE INDEX ON std (made(id))
CREATE INDEX CONCURRENTLY ON std (n) WHERE id > snowflake_min_id('2026-01-01')
ALTER TABLE std ADD CHECK (snowflake_shard(id) = 7)
ALTER TABLE m ALTER n TYPE bigint USING snowflake_shard(id)
SQL

my @stored = split /\n/, <<'SQL';
INSERT INTO std DEFAULT VALUES; UPDATE std SET n = 2; INSERT INTO by_shard DEFAULT VALUES
SET constraint_exclusion = on; SELECT FROM std, m WHERE std.n = 2
SELECT FROM (SELECT n FROM std UNION ALL SELECT n FROM by_shard) u, LATERAL (SELECT u.n OFFSET 0) l WHERE u.n = 2
ANALYZE std, by_shard; REINDEX TABLE CONCURRENTLY std; VACUUM FULL std
BEGIN; CREATE TABLE shard8 PARTITION OF by_shard FOR VALUES IN (8); CREATE TABLE copied (LIKE std INCLUDING ALL)
SQL

# As after pg_dump -t, these run where the table has come and the switch has not.
my @reading = split /\n/, <<'SQL';
DELETE FROM m WHERE snowflake_timestamp(id) < now()
DELETE FROM m WHERE id < snowflake_min_id(now())
DELETE FROM m WHERE id < (SELECT snowflake_min_id(now()))
SELECT made(id) FROM refers
SELECT snowflake_shard(id) FROM part
SELECT snowflake_timestamp(key) FROM renamed
SELECT snowflake_timestamp(id) FROM barrier
SELECT snowflake_timestamp((SELECT max(id) FROM m))
SELECT (SELECT max(id) FROM m) FROM std WHERE snowflake_shard(id) = 7
WITH c AS MATERIALIZED (TABLE m) SELECT snowflake_timestamp(id) FROM c
SELECT * FROM m, snowflake_decode(id)
SELECT * FROM m, LATERAL (SELECT * FROM snowflake_decode(m.id)) d
SELECT snowflake_shard(m.id) FROM m, (SELECT * FROM snowflake_decode(1::bigint << 41)) d
SELECT snowflake_timestamp(id) FROM (SELECT id FROM std UNION SELECT id FROM m) u
SELECT snowflake_timestamp(id) FROM std; SELECT snowflake_timestamp(id) FROM m
SELECT FROM m WHERE id < snowflake_horizon()
SELECT snowflake_timestamp(id) FROM stranger.spied
SQL

for my $preload ('snowflake', '')
{
	$node->configure(shared_preload_libraries => $preload);
	$node->restart;
	my $mode = $preload ? 'preloaded' : 'on demand';
	like($node->error_of($_), qr/ERROR: +22023: .* without a layout.*HINT: +Write/s, "$mode, with the switch: $_") for @switched;
	is($node->error_of($_), '', "$mode: a table's definition stays standard: $_") for @stored;
	$node->sql($off);
	like($node->error_of($_), qr/\A[^\n]*ERROR: +22023: .* without a layout, but column \w+\.id has.*HINT: +Write/s, "$mode, without it: $_") for @reading;
	is($node->sql(q{SELECT snowflake_shard(id, 'js53') FROM m}), 7, "$mode: a layout that is named needs no switch");
	$node->sql($on);
}
is($node->sql(q{SELECT bool_and(at = snowflake_timestamp(id, 'standard')) FROM std}), 't', 'the generated column holds standard times');

done_testing();
