# A layout that is left out is the column's, or the statement is refused.  Each
# statement is the first of its connection.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'warning' });

# Each table has one row, which seems new only in the table's own layout.  The
# columns have the same numbers, so that a mix-up of two tables shows.
$node->sql(q{
	CREATE TABLE std (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int DEFAULT 1);
	CREATE TABLE m (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'), n int DEFAULT 1);
	CREATE TABLE tw (id snowflake_id PRIMARY KEY DEFAULT snowflake_next_id('twitter'), n int DEFAULT 1);
	CREATE TABLE twin (LIKE m INCLUDING ALL);
	CREATE TABLE refers (id bigint REFERENCES m, n int);
	CREATE TABLE plain (id bigint, n int);
	CREATE TABLE parted (LIKE m INCLUDING DEFAULTS) PARTITION BY HASH (id);
	CREATE TABLE part (n int, id bigint NOT NULL);
	ALTER TABLE parted ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$BEGIN RETURN 'sonyflake'; END$$;
	CREATE TABLE named (id bigint DEFAULT snowflake_nextval(app_layout()));
	INSERT INTO std DEFAULT VALUES; INSERT INTO m DEFAULT VALUES; INSERT INTO tw DEFAULT VALUES; INSERT INTO named DEFAULT VALUES;
	INSERT INTO twin TABLE m; INSERT INTO refers TABLE m; INSERT INTO plain TABLE m; INSERT INTO parted TABLE m;
	CREATE VIEW renamed AS SELECT n, id AS key FROM m;
	CREATE VIEW timed AS SELECT id, n, snowflake_timestamp(id) AS at FROM m;
	CREATE VIEW barrier WITH (security_barrier) AS TABLE timed;
	CREATE VIEW united AS SELECT snowflake_timestamp(id) AS at FROM std UNION ALL SELECT snowflake_timestamp(id) FROM m;
	CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_timestamp(id);
	CREATE FUNCTION opaque(id bigint) RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_timestamp(id); END';
	CREATE FUNCTION times() RETURNS SETOF timestamptz STABLE LANGUAGE sql AS 'SELECT snowflake_timestamp(id) FROM m';
	CREATE FUNCTION in_worker(int) RETURNS timestamptz PARALLEL SAFE STABLE LANGUAGE plpgsql
		AS 'BEGIN RETURN (SELECT snowflake_timestamp(id) FROM named); END';
	CREATE FUNCTION is_new(at timestamptz) RETURNS boolean STABLE PARALLEL SAFE RETURN abs(extract(epoch FROM at - now())) < 3600;
	CREATE PROCEDURE purge(cutoff bigint) LANGUAGE sql AS 'DELETE FROM m WHERE id < cutoff';
	CREATE TABLE stamped (LIKE m INCLUDING DEFAULTS, at timestamptz);
	CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at := snowflake_timestamp(NEW.id); RETURN NEW; END';
	CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION stamp();
	CREATE TABLE watched (LIKE m INCLUDING DEFAULTS);
	CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ASSERT (SELECT is_new(snowflake_timestamp(id)) FROM new); RETURN NULL; END';
	CREATE TRIGGER watch AFTER INSERT ON watched REFERENCING NEW TABLE AS new EXECUTE FUNCTION watch();
	CREATE TABLE ranged (LIKE m INCLUDING DEFAULTS) PARTITION BY RANGE (id);
	CREATE TABLE checked (LIKE plain, CHECK (snowflake_shard(id) >= 0));
	CREATE INDEX ON checked (snowflake_timestamp(id))});

# In these, T(x) stands for is_new(snowflake_timestamp(x)).  Each gives only true.
my @reached = split /\n/, <<'SQL';
SELECT T(id) FROM std
SELECT T(id) FROM m
SELECT T(id => id) FROM tw
SELECT T(id::snowflake_id::bigint) FROM refers
SELECT T(id) FROM parted
SELECT T(id) FROM part
SELECT T(id) FROM named
SELECT T(key) FROM renamed
SELECT T(id) FROM barrier
SELECT is_new(at) FROM barrier
SELECT is_new(at) FROM united
SELECT is_new(made(id)) FROM m
SELECT is_new(at) FROM times() at
SELECT true FROM m WHERE snowflake_timestamp(id) > now() - interval '1 hour' ORDER BY snowflake_timestamp(id) DESC LIMIT 20
SELECT snowflake_shard(id) = 7 AND snowflake_sequence(id) = id % 128 AND (snowflake_decode(id)).shard = 7 FROM m
SELECT snowflake_from_uuid(snowflake_to_uuid(id), 'js53') = id FROM m
SELECT snowflake_advance(max(id)) IS NOT NULL FROM tw
SELECT NOT T(id, 'standard') FROM m
SELECT T(m.id) AND T(std.id) AND T(tw.id) FROM m, std, tw
SELECT T(id) FROM m JOIN refers USING (id)
SELECT T(id) FROM m FULL JOIN refers USING (id)
SELECT T(j.id) FROM (SELECT id FROM (m JOIN plain USING (id)) j LIMIT 5) j
SELECT T(id) FROM m GROUP BY id
SELECT T(id) FROM (SELECT id FROM m GROUP BY ROLLUP (id) LIMIT 5) s WHERE id IS NOT NULL
SELECT T(min(id)) AND T(max(id)) FROM tw HAVING T(max(id))
SELECT T(max(id) OVER ()) FROM m
SELECT T((SELECT max(id) FROM m)) FROM std
SELECT T((SELECT m.id)) FROM std, m
SELECT (SELECT (SELECT T(m.id) FROM std) FROM tw) FROM m
SELECT T(key) FROM (SELECT DISTINCT * FROM (TABLE renamed LIMIT 5) a) b
SELECT T(id) FROM (TABLE m UNION ALL TABLE twin) u
SELECT T(id) FROM (TABLE m UNION TABLE refers EXCEPT TABLE std) u
WITH c AS (TABLE m) SELECT T(id) FROM c
WITH c AS MATERIALIZED (TABLE m) SELECT T(id) FROM (TABLE c LIMIT 5) s
WITH m AS MATERIALIZED (TABLE std) SELECT (SELECT T(id) FROM m)
WITH RECURSIVE r AS (SELECT id FROM m UNION SELECT id FROM r WHERE T(id)) SELECT T(id) FROM r
WITH d AS (UPDATE m SET n = 1 RETURNING id) SELECT T(id) FROM d
SELECT is_new(created_at) FROM m, snowflake_decode(id)
SELECT is_new(created_at) FROM timed, snowflake_decode(id)
SELECT is_new(created_at) FROM m, LATERAL (SELECT * FROM snowflake_decode(m.id)) d
SELECT (SELECT is_new(created_at) FROM m, LATERAL (SELECT * FROM snowflake_decode(m.id)) d) FROM std
SELECT (SELECT is_new(created_at) FROM snowflake_decode(m.id)) FROM m
WITH c AS MATERIALIZED (TABLE m) SELECT is_new(created_at) FROM (SELECT d.* FROM c, snowflake_decode(c.id) d) s
SELECT true FROM m WHERE EXISTS (SELECT FROM snowflake_decode(m.id) WHERE is_new(created_at))
SELECT is_new(at) FROM m, LATERAL (SELECT snowflake_timestamp(m.id) AS at OFFSET 0) l
SELECT is_new(l.at) FROM std LEFT JOIN (SELECT n, coalesce(made(id), '2000-01-01') AS at FROM m) s USING (n), LATERAL (SELECT s.at OFFSET 0) l
SELECT EXISTS (SELECT FROM m WHERE m.n = std.n AND T(m.id)) FROM std, generate_series(1, 1000) WHERE T(std.id)
SELECT EXISTS (SELECT FROM tw, m WHERE m.n = std.n AND T(m.id)) FROM std, generate_series(1, 1000)
SELECT EXISTS (SELECT FROM m WHERE date_trunc('century', made(m.id)) = date_trunc('century', made(tw.id)) AND T(m.id)) FROM tw, generate_series(1, 1000)
SELECT x.e FROM std LEFT JOIN (SELECT EXISTS (SELECT FROM m WHERE m.n = tw.n AND T(m.id)) AS e FROM tw, generate_series(1, 1000)) y ON true, LATERAL (SELECT y.e OFFSET 0) x
UPDATE m SET n = 1 WHERE T(id) RETURNING T(id)
UPDATE timed SET n = 1 WHERE is_new(at) RETURNING true
INSERT INTO m TABLE m ON CONFLICT (id) DO UPDATE SET n = 1 WHERE T(excluded.id) RETURNING true
INSERT INTO watched DEFAULT VALUES RETURNING T(id)
MERGE INTO plain USING m ON m.id = plain.id WHEN MATCHED AND NOT T(m.id) THEN DELETE; SELECT true FROM plain
SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_tuple_cost = 0; SELECT is_new(in_worker(n)) FROM std
SET constraint_exclusion = on; INSERT INTO checked TABLE std; SELECT true FROM checked WHERE n = 1
SQL

# 24 levels that each use both columns of the last, and a CTE that a billion paths reach.
push @reached, 'SELECT T(id) FROM ' . '(SELECT DISTINCT id, a + b a, a - b b FROM ' x 24 . '(SELECT id, n a, n b FROM m) s' . ') s' x 24,
  'WITH c0 AS (SELECT id FROM m)' . join('', map { ", c$_ AS (TABLE c" . ($_ - 1) . ' UNION TABLE c' . ($_ - 1) . ')' } 1 .. 30) . ' SELECT T(id) FROM c30';

my @hidden = split /\n/, <<'SQL';
DO 'DECLARE cutoff bigint := snowflake_min_id(now() - interval ''90 days''); BEGIN DELETE FROM m WHERE id < cutoff; END'
DELETE FROM m WHERE id < snowflake_min_id(now())
SELECT id FROM m WHERE id <= snowflake_max_id('2026-01-01')
SELECT id FROM std WHERE id < snowflake_min_id(now())
SELECT snowflake_compose(now(), 1, 1)
SELECT snowflake_from_uuid(snowflake_to_uuid(id)) FROM m
SELECT snowflake_advance(1)
SELECT T(129171456000896)
SELECT * FROM snowflake_decode(129171456000896)
SELECT snowflake_default_layout()
INSERT INTO stamped DEFAULT VALUES
SELECT opaque(id) FROM m
SELECT T(id) FROM plain
SELECT T(id + 0) FROM m
SELECT T(CASE WHEN n = 1 THEN id END) FROM m
SELECT T(coalesce(id, 0)) FROM refers
SELECT T(lag(id) OVER ()) FROM m
SELECT T(sum(id)::bigint) FROM m
SELECT T(unnest(ARRAY[id])) FROM m
SELECT T((m).id + 0) FROM m
SELECT T((to_jsonb(m) ->> 'id')::bigint) FROM m
SELECT T(id) FROM (VALUES (1::bigint), (2)) v (id)
SELECT T(id) FROM (TABLE m UNION ALL TABLE std) u
SELECT T(id) FROM (TABLE m UNION ALL TABLE plain) u
SELECT T(id) FROM m FULL JOIN std USING (id)
WITH RECURSIVE r (a, b) AS (SELECT m.id, std.id FROM m, std UNION SELECT b, a FROM r) SELECT T(a) FROM r
SELECT created_at FROM plain, LATERAL (SELECT * FROM snowflake_decode(plain.id)) d
SELECT (SELECT created_at FROM plain, LATERAL (SELECT * FROM snowflake_decode(plain.id)) d) FROM m
SELECT (SELECT created_at FROM snowflake_decode(plain.id)) FROM plain
SELECT (SELECT (SELECT created_at FROM (SELECT * FROM snowflake_decode(plain.id)) d) FROM plain) FROM m
SELECT EXISTS (SELECT FROM plain WHERE plain.n = m.n AND T(plain.id)) FROM m
PREPARE p (bigint) AS SELECT T($1); EXECUTE p (1)
PREPARE p (bigint) AS DELETE FROM m WHERE id < $1; EXECUTE p (snowflake_min_id(now()))
PREPARE p (bigint) AS DELETE FROM m WHERE id < $1; EXPLAIN ANALYZE EXECUTE p (snowflake_min_id(now()))
CALL purge(snowflake_min_id(now()))
DO 'BEGIN CALL purge(snowflake_min_id(now())); END'
ALTER TABLE twin ADD cutoff bigint DEFAULT snowflake_min_id(now())
SET check_function_bodies = off; PREPARE p AS DELETE FROM twin WHERE id < snowflake_min_id(now()); EXECUTE p
CREATE TABLE ranged1 PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (snowflake_min_id('2026-01-01'))
ALTER TABLE ranged ATTACH PARTITION twin FOR VALUES FROM (0) TO (snowflake_min_id('2090-01-01'))
ALTER TABLE twin ALTER n TYPE bigint USING snowflake_shard(id)
COPY twin FROM '/dev/null' WHERE T(id)
SET check_function_bodies = off; DELETE FROM m WHERE id < snowflake_min_id(now())
SQL

sub spelled_out
{
	my ($sql) = @_;
	return $sql =~ s/\bT(\((?:[^()]++|(?1))*\))/is_new(snowflake_timestamp$1)/gr;
}

for my $preload ('snowflake', '')
{
	$node->configure(shared_preload_libraries => $preload);
	$node->restart;
	my $mode = $preload ? 'preloaded' : 'on demand';
	for my $sql (@reached)
	{
		my (undef, $output, $errors) = $node->psql('postgres', spelled_out($sql));
		like($output . $errors, qr/\At(\nt)*\z/, "$mode: " . substr $sql, 0, 150);
	}
	like($node->error_of(spelled_out($_)), qr/ERROR: +22023: .* without a layout, but column \w+\.id has layout.*HINT: +Write/s, "$mode: refused: $_")
	  for @hidden;
}
is($node->sql('SELECT count(*) FROM m'), 1, 'no row was lost');

# What brings another layout.  A session with cached plans notices, though the
# session that runs the DDL may never load the library.
my %brings = (
	'a default'            => q{CREATE TABLE o (id bigint DEFAULT snowflake_nextval('js53'))},
	'a function'           => q{CREATE TABLE o (id bigint DEFAULT snowflake_nextval(app_layout()))},
	'a text'               => q{CREATE TABLE o (id bigint DEFAULT snowflake_nextval('js' || 53))},
	'a domain'             => q{CREATE DOMAIN d AS bigint DEFAULT snowflake_nextval('js53'); CREATE DOMAIN e AS d; CREATE TABLE o (id e)},
	'a layout that varies' => q{CREATE TABLE o (id bigint DEFAULT snowflake_nextval(current_setting('app.layout')))});
$node->sql('CREATE DATABASE simple');
$node->sql(q{CREATE EXTENSION snowflake;
	CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE RETURN 'js53'::snowflake_layout;
	CREATE FUNCTION cutoff() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_min_id(''2025-01-02''); END';
	CREATE TABLE t (id bigint DEFAULT snowflake_nextval('standard'), layout snowflake_layout DEFAULT 'js53',
		at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'twitter')) STORED);
	INSERT INTO t VALUES (4096)}, 'simple');
my $session = $node->session('simple');
my $state = sub { ($session->query("$_[0] \\g /dev/null\n\\echo :SQLSTATE"))[0] };
$session->query_safe(q{PREPARE bound AS SELECT snowflake_min_id('2025-01-02'); PREPARE shard AS SELECT snowflake_shard(id) FROM t});
for my $kind (sort keys %brings)
{
	is(join(' ', map { $state->($_) } 'EXECUTE bound', 'SELECT cutoff()'), '00000 00000', "without $kind, the layout is standard");
	$node->sql($brings{$kind}, 'simple');
	is(join(' ', map { $state->($_) } 'EXECUTE bound', 'SELECT cutoff()'), '22023 22023', "cached plans notice $kind");
	$node->sql('DROP TABLE o; DROP DOMAIN IF EXISTS d CASCADE', 'simple');
}
for my $step ([ standard => 1 ], [ js53 => 0 ], [ sonyflake => 4096 ], [ standard => 1 ])
{
	$node->sql("ALTER TABLE t ALTER id DROP DEFAULT, ALTER id SET DEFAULT snowflake_nextval('$step->[0]')", 'simple');
	is(($session->query('EXECUTE shard'))[0], $step->[1], "a cached plan follows a default of $step->[0]");
}

# The other layout comes while the plan is being made.
$node->sql('CREATE TABLE p (id bigint) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p DEFAULT', 'simple');
my $ddl = $node->session('simple');
$ddl->query_safe("BEGIN; LOCK TABLE p1; SET client_min_messages = warning; $brings{'a default'}");
$session->query_until(qr/sent/, "\\echo sent\nPREPARE racing AS SELECT FROM p WHERE id < snowflake_min_id(now()); EXECUTE racing \\g /dev/null\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$ddl->query_safe('COMMIT');
is($state->('EXECUTE racing'), '22023', 'a plan that was being made notices too');
$_->quit for $session, $ddl;

done_testing();
