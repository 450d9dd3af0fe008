\i test/prelude.sql
CREATE SCHEMA counter_ids;
SET search_path = counter_ids, public;

-- Rows 1 to 3 are from before a conversion, and row 4 is new.
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int, created timestamptz DEFAULT now());
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (DEFAULT, 4);
DELETE FROM t WHERE snowflake_timestamp(id) < now() - interval '90 days';
\echo :SQLSTATE
SELECT n, snowflake_timestamp_or_null(id) IS NULL AS holds_none FROM t ORDER BY id;

CREATE TABLE parted (LIKE t) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (1000);
CREATE TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
-- An earlier release could build this index, and a restore still can.
CREATE TABLE indexed (LIKE t INCLUDING ALL);
INSERT INTO indexed TABLE t;
SET check_function_bodies = off;
CREATE INDEX ON indexed (snowflake_timestamp(id));
RESET check_function_bodies;
SELECT object, problem, hint FROM snowflake_check() WHERE object ~ 'indexed';
ANALYZE indexed;
CREATE TABLE system (LIKE t);
INSERT INTO system VALUES (-99, 1), (snowflake_nextval(), 2);
CREATE FUNCTION made(id bigint) RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_timestamp(id); END';
CREATE FUNCTION costly() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$BEGIN RETURN '2025-06-01'; END$$;
CREATE TABLE narrow AS SELECT n AS id, n FROM t;
CREATE TABLE limits AS SELECT timestamptz '2025-06-01' AS cutoff;
CREATE VIEW timed AS SELECT *, snowflake_timestamp(id) AS at FROM t;
CREATE VIEW barrier WITH (security_barrier) AS TABLE timed;
CREATE VIEW united AS TABLE timed UNION ALL SELECT *, created FROM parted;

-- A statement's row count or SQLSTATE, which the plan must not change.
CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	outcomes text[];
	count bigint;
BEGIN
	statement := replace(regexp_replace(statement, '\mTS', 'snowflake_timestamp(id)', 'g'), 'CUT', 'timestamptz ''2025-06-01''');
	FOR way IN 0..3 LOOP
		BEGIN
			PERFORM set_config('enable_indexscan', (way % 2)::text, true), set_config('enable_seqscan', (way / 2)::text, true);
			EXECUTE statement;
			GET DIAGNOSTICS count = ROW_COUNT;
			RAISE 'roll back';
		EXCEPTION WHEN OTHERS THEN
			outcomes := outcomes || CASE SQLSTATE WHEN 'P0001' THEN count::text WHEN '22003' THEN SQLSTATE ELSE SQLERRM END;
		END;
	END LOOP;
	RETURN (SELECT string_agg(DISTINCT o, ' or ') FROM unnest(outcomes) o);
END $$;

\set ECHO none
\echo These are refused.
SELECT outcome(statement), statement FROM unnest(ARRAY(SELECT 'SELECT FROM t WHERE ' || unnest(ARRAY[
	'TS < CUT', 'CUT >= TS', 'TS < now()::date', $$TS > '2020-01-01'$$, $$TS = '2025-01-01'$$, 'TS <> CUT', 'NOT TS > CUT', '(TS > CUT) IS NOT TRUE',
	'TS < clock_timestamp()', 'TS < created', 'TS < (SELECT cutoff FROM limits)', 'TS < ALL (SELECT cutoff FROM limits)',
	$$TS::date = '2025-01-01'$$, 'extract(year FROM TS) = 2025', $$age(TS) > '90 days'$$, $$TS <@ tstzrange(NULL, CUT)$$,
	'coalesce(TS, now()) < CUT', 'CASE WHEN TS > CUT THEN false ELSE true END', '(TS, n) < (CUT, 0)', 'TS < CUT OR n = 1', 'TS < CUT AND n = 2',
	'(snowflake_decode(id)).created_at < CUT', $$snowflake_timestamp(id, 'js53') < CUT AND n < 4$$, 'snowflake_timestamp(id::snowflake_id) < CUT',
	'EXISTS (SELECT FROM limits WHERE TS < cutoff)', 'EXISTS (SELECT FROM limits WHERE TS < cutoff OFFSET 0)',
	'EXISTS (SELECT FROM snowflake_decode(id) WHERE created_at < CUT)', '(SELECT max(TS) FROM t u WHERE u.n = t.n) < CUT'])) || ARRAY[
	'UPDATE t SET n = 0 WHERE TS < CUT', 'DELETE FROM parted WHERE TS < CUT', 'DELETE FROM indexed WHERE TS < CUT', 'DELETE FROM narrow WHERE TS < CUT',
	'DELETE FROM timed WHERE at < CUT', 'DELETE FROM barrier WHERE at < CUT', 'SELECT FROM barrier WHERE at < CUT', 'SELECT FROM barrier WHERE TS < CUT',
	'SELECT FROM united WHERE at < CUT', 'SELECT FROM united WHERE TS < CUT', 'SELECT FROM (TABLE t UNION TABLE parted) u WHERE TS < CUT',
	'SELECT FROM t JOIN limits ON TS < cutoff', 'SELECT FROM limits LEFT JOIN timed ON at < cutoff', 'SELECT FROM limits LEFT JOIN timed ON true WHERE at < cutoff',
	'SELECT FROM timed a JOIN timed b USING (at)', 'SELECT FROM united JOIN limits ON at < cutoff',
	'SELECT FROM t, snowflake_decode(id) WHERE created_at < CUT', 'SELECT FROM (TABLE t LIMIT 9) s WHERE TS < CUT', 'SELECT FROM (TABLE timed LIMIT 9) s WHERE at < CUT',
	'SELECT FROM (TABLE timed LIMIT 9) s, limits WHERE at < cutoff', 'WITH c AS MATERIALIZED (TABLE timed) SELECT FROM c WHERE at < CUT',
	'WITH c AS MATERIALIZED (TABLE t), l AS MATERIALIZED (TABLE limits) SELECT FROM c, l WHERE TS < cutoff',
	'SELECT FROM t GROUP BY n HAVING max(TS) < CUT', 'SELECT FROM t HAVING min(TS) < CUT', 'SELECT FROM t HAVING snowflake_timestamp(min(id)) < CUT',
	'SELECT FROM (TABLE t LIMIT 9) s GROUP BY n HAVING max(TS) < CUT', 'SELECT FROM (SELECT n, max(TS) AS at FROM t GROUP BY n) s WHERE at < CUT',
	'DELETE FROM t USING (SELECT id FROM t JOIN limits ON TS < cutoff LIMIT 9) s, barrier WHERE t.id = s.id',
	'SELECT count(*) FILTER (WHERE TS < CUT) FROM (SELECT DISTINCT id FROM t) s', 'SELECT count(*) FILTER (WHERE TS < CUT) FROM united',
	'MERGE INTO t USING (TABLE timed LIMIT 9) s ON s.id = t.id WHEN MATCHED AND at < CUT THEN DELETE',
	'SELECT FROM t GROUP BY TS HAVING TS < CUT OR count(*) > 9', 'SELECT TS::date, sum(n) FROM t GROUP BY 1', 'SELECT min(TS) FROM t',
	'DELETE FROM t WHERE made(id) < CUT', 'ALTER TABLE t ADD at timestamptz GENERATED ALWAYS AS (TS) STORED',
	'WITH c AS MATERIALIZED (SELECT id, TS::date AS day FROM t) DELETE FROM t USING c WHERE c.id = t.id AND day < CUT',
	$$SELECT FROM t WHERE TS < '2020-01-01'$$, $$SELECT FROM t WHERE TS::date < '2020-01-01'$$, $$SELECT FROM indexed WHERE TS > '1970-01-01'$$,
	'SELECT FROM system WHERE TS < CUT', $$SELECT FROM system WHERE TS > '1970-01-01'$$, $$SELECT FROM system WHERE TS::date > '1970-01-01'$$,
	'SELECT count(*) FILTER (WHERE TS < CUT) FROM t', 'MERGE INTO t USING limits ON true WHEN MATCHED AND TS < cutoff THEN DELETE',
	'INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 0 WHERE snowflake_timestamp(t.id) < CUT']) statement;

\echo These select no row by a time that it lacks.
SELECT outcome(statement), statement FROM unnest(ARRAY(SELECT 'SELECT FROM t WHERE ' || unnest(ARRAY[
	'TS > CUT', $$TS > now() - interval '1 hour'$$, 'TS > (SELECT cutoff FROM limits)', 'id < snowflake_min_id(CUT)', 'TS < CUT AND id >= 1099511627776',
	$$TS < CUT AND TS > '2025-01-01 01:00'$$, $$TS BETWEEN '2025-01-02' AND 'infinity'$$, 'TS > CUT OR n = 1',
	$$(TS < CUT AND TS > '2025-01-02') OR n = 1$$, 'CASE WHEN id < 1000 THEN created ELSE TS END > CUT', 'CASE WHEN id < 1000 THEN true ELSE TS < CUT END',
	'coalesce(created, TS) > CUT', $$TS BETWEEN costly() AND 'infinity'$$, $$TS::date BETWEEN costly()::date AND 'infinity'$$,
	$$TS < 'infinity' AND id > snowflake_min_id(costly())$$, 'snowflake_timestamp_or_null(id) < CUT',
	$$TS > costly() AND (TS < 'infinity' OR n = 7)$$, 'TS > costly() AND extract(hour FROM TS) < 30', $$snowflake_min_id(costly()) <= id AND TS < 'infinity'$$,
	'snowflake_shard(id) = 0'])) || ARRAY[
	'SELECT TS FROM t ORDER BY TS DESC LIMIT 1', 'SELECT TS FROM t ORDER BY id DESC LIMIT 1', 'SELECT at FROM timed ORDER BY at DESC, id DESC LIMIT 1',
	'SELECT TS FROM parted ORDER BY 1 DESC LIMIT 1', 'SELECT FROM system WHERE TS > CUT', 'SELECT FROM indexed WHERE TS > CUT',
	$$SELECT FROM (SELECT * FROM timed WHERE at < 'infinity') s WHERE at > costly()$$, $$SELECT FROM united WHERE at BETWEEN CUT AND 'infinity'$$,
	'SELECT FROM t, limits WHERE TS < ''infinity'' AND TS > cutoff', 'SELECT FROM united WHERE at > CUT', 'DELETE FROM parted WHERE TS < CUT AND id > 1000']) statement;
\set ECHO all

-- A costly lower bound also comes before a join's condition that the inner scan tests.
BEGIN;
CREATE TABLE by_n AS SELECT id, n FROM t;
CREATE INDEX ON by_n (n);
SET LOCAL enable_seqscan = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SELECT v.n, by_n.n FROM (VALUES (1, timestamptz 'infinity'), (4, 'infinity')) v (n, other)
	LEFT JOIN by_n ON by_n.n = v.n AND snowflake_timestamp(id) > costly() AND snowflake_timestamp(id) <> other;
ROLLBACK;

-- The limit is 2^40, or the epoch's first hour if that is lower.
SELECT layout, id, outcome(format('SELECT FROM (SELECT %s::bigint AS id OFFSET 0) s WHERE snowflake_timestamp(id, %L) < now()', id, layout))
FROM (VALUES ('standard', 1099511627776), ('js53', 14745600000), ('twitter', 1099511627776)) v (layout, first), generate_series(first - 1, first) id;

-- A migration may set what a dump does, but its statements are not excused.
SET check_function_bodies = off;
\set VERBOSITY sqlstate
WITH gone AS (DELETE FROM t WHERE snowflake_timestamp(id) < '2025-06-01' RETURNING *) INSERT INTO system TABLE gone;
COPY (DELETE FROM t WHERE snowflake_timestamp(id) < '2025-06-01' RETURNING id) TO stdout;
CREATE FUNCTION purge() RETURNS bigint LANGUAGE plpgsql
	AS $$ BEGIN DELETE FROM t WHERE snowflake_timestamp(id) < '2025-06-01'; RETURN 9; END $$;
INSERT INTO system VALUES (purge());
ALTER TABLE t ADD at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED;
SELECT set_config('search_path', '', false);
INSERT INTO counter_ids.indexed VALUES (4);
SET search_path = counter_ids, public;
DELETE FROM indexed WHERE id = 4;
DROP FUNCTION purge;
RESET check_function_bodies;

-- A generic plan cannot rely on its bound.
SET plan_cache_mode = force_generic_plan;
PREPARE since (timestamptz) AS SELECT n FROM t WHERE snowflake_timestamp(id) > $1;
EXECUTE since ('2025-06-01');
\set VERBOSITY sqlstate
EXECUTE since ('2020-01-01');

-- The error does not reveal a row that a view or a policy hides.
CREATE FUNCTION shown(n int) RETURNS boolean STABLE COST 10000 LANGUAGE plpgsql AS 'BEGIN RETURN n = 4; END';
CREATE VIEW hiding WITH (security_barrier) AS SELECT * FROM timed WHERE shown(n);
CREATE VIEW hiding_ids WITH (security_barrier) AS SELECT * FROM t WHERE shown(n);
CREATE VIEW hiding_null WITH (security_barrier) AS SELECT *, snowflake_timestamp_or_null(id) AS at FROM t WHERE shown(n);
SELECT outcome(statement), statement FROM unnest(ARRAY['SELECT FROM hiding WHERE at < CUT', 'SELECT FROM hiding WHERE at IS NOT NULL', 'DELETE FROM hiding WHERE at < CUT',
	'SELECT FROM hiding_ids WHERE TS < CUT', 'SELECT FROM hiding_null WHERE at < CUT']) statement;

-- A view's own column may be computed before a join of that view, so the check warns of it.
CREATE VIEW hiding_badly WITH (security_barrier) AS SELECT *, snowflake_timestamp(id) AS at FROM t WHERE n IN (SELECT n FROM narrow);
SELECT problem FROM snowflake_check() WHERE problem ~ 'hiding_badly';
CREATE ROLE regress_counter_reader;
GRANT USAGE ON SCHEMA counter_ids TO regress_counter_reader;
GRANT SELECT ON t, indexed TO regress_counter_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
ALTER TABLE indexed ENABLE ROW LEVEL SECURITY;
CREATE POLICY one ON t USING (shown(n));
CREATE POLICY old ON indexed USING (snowflake_timestamp(id) < '2025-06-01');
SET ROLE regress_counter_reader;
SELECT outcome('SELECT FROM t WHERE TS < CUT'), outcome('SELECT FROM indexed') AS by_policy;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA counter_ids CASCADE;
DROP ROLE regress_counter_reader;
