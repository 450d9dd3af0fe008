\i test/prelude.sql
CREATE SCHEMA counter_ids;
SET search_path = counter_ids, public;

-- Rows 1 to 3 are from before a conversion, and row 4 is new.
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int, created timestamptz DEFAULT now());
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (DEFAULT, 4);
DELETE FROM t WHERE snowflake_timestamp(id) < now() - interval '90 days';
\echo :SQLSTATE
SELECT n, snowflake_timestamp(id) FROM t ORDER BY 2, id LIMIT 1;

CREATE TABLE parted (LIKE t) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (1000);
CREATE TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
CREATE TABLE indexed AS TABLE t;
CREATE INDEX ON indexed (snowflake_timestamp(id));
CREATE TABLE narrow AS SELECT n AS id, n FROM t;
CREATE TABLE limits AS SELECT timestamptz '2025-06-01' AS cutoff;
CREATE VIEW timed AS SELECT *, snowflake_timestamp(id) AS at FROM t;
CREATE VIEW barrier WITH (security_barrier) AS TABLE timed;
CREATE VIEW united AS TABLE timed UNION ALL SELECT *, created FROM parted;

-- A statement's row count or SQLSTATE, which the rewrite and the plan must not change.
CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	outcomes text[];
	count bigint;
BEGIN
	statement := replace(regexp_replace(statement, '\mTS', 'snowflake_timestamp(id)', 'g'), 'CUT', 'timestamptz ''2025-06-01''');
	FOR way IN 0..3 LOOP
		BEGIN
			PERFORM set_config('snowflake.enable_time_rewrite', (way % 2)::text, true), set_config('enable_seqscan', (way / 2)::text, true);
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
	'SELECT FROM t GROUP BY TS HAVING TS < CUT OR count(*) > 9',
	'SELECT count(*) FILTER (WHERE TS < CUT) FROM t', 'MERGE INTO t USING limits ON true WHEN MATCHED AND TS < cutoff THEN DELETE',
	'INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 0 WHERE snowflake_timestamp(t.id) < CUT']) statement;

\echo These select no row by a time that it lacks.
SELECT outcome(statement), statement FROM unnest(ARRAY(SELECT 'SELECT FROM t WHERE ' || unnest(ARRAY[
	'TS > CUT', $$TS > now() - interval '1 hour'$$, 'TS > (SELECT cutoff FROM limits)', 'id < snowflake_min_id(CUT)', 'TS < CUT AND id >= 1099511627776',
	$$TS < CUT AND TS > '2025-01-01 01:00'$$, $$TS BETWEEN '2025-01-02' AND 'infinity'$$, 'TS > CUT OR n = 1', 'TS < CUT OR id < 1000',
	$$(TS < CUT AND TS > '2025-01-02') OR n = 1$$, 'CASE WHEN id < 1000 THEN created ELSE TS END > CUT', 'CASE WHEN id < 1000 THEN true ELSE TS < CUT END',
	'coalesce(created, TS) > CUT', 'snowflake_timestamp(1) < CUT', 'snowflake_shard(id) = 0'])) || ARRAY[
	'SELECT TS < CUT FROM t ORDER BY TS', 'SELECT min(TS) FROM t', 'SELECT FROM t WHERE TS IS NOT NULL',
	 'SELECT FROM t GROUP BY n HAVING max(TS) > CUT', 'SELECT FROM t HAVING max(TS) < ''infinity''',
	'SELECT FROM t, limits WHERE TS < ''infinity'' AND TS > cutoff', 'SELECT FROM united WHERE at > CUT', 'DELETE FROM parted WHERE TS < CUT AND id > 1000']) statement;
\set ECHO all

-- The limit is 2^40, or the epoch's first hour if that is lower.
SELECT layout, id, outcome(format('SELECT FROM (SELECT %s::bigint AS id OFFSET 0) s WHERE snowflake_timestamp(id, %L) < now()', id, layout))
FROM (VALUES ('standard', 1099511627776), ('js53', 14745600000), ('twitter', 1099511627776)) v (layout, first), generate_series(first - 1, first) id;

-- A generic plan cannot rely on its bound.
SET plan_cache_mode = force_generic_plan;
PREPARE since (timestamptz) AS SELECT n FROM t WHERE snowflake_timestamp(id) > $1;
EXECUTE since ('2025-06-01');
\set VERBOSITY sqlstate
EXECUTE since ('2020-01-01');

-- A large scan drops its guard when it starts, but only while the table has no counter id.
CREATE TABLE large (n int, id bigint);
CREATE INDEX ON large (id DESC);
INSERT INTO large SELECT n, snowflake_nextval() FROM generate_series(1, 5000) n;
VACUUM ANALYZE large;
PREPARE every AS SELECT count(*) FROM large WHERE snowflake_timestamp(id) < 'infinity';
EXECUTE every;
SELECT outcome('SELECT FROM large WHERE TS < ''infinity'' AND n % 2 = 0');
INSERT INTO large VALUES (2, 1099511627775);
EXECUTE every;
SELECT outcome('SELECT FROM large WHERE TS < ''infinity'' AND n % 2 = 0'), outcome('SELECT id FROM large WHERE TS < ''infinity''');

-- The error does not reveal a row that a view or a policy hides.
CREATE FUNCTION shown(n int) RETURNS boolean STABLE COST 10000 LANGUAGE plpgsql AS 'BEGIN RETURN n = 4; END';
CREATE VIEW hiding WITH (security_barrier) AS SELECT * FROM timed WHERE shown(n);
CREATE VIEW hiding_deeply WITH (security_barrier) AS SELECT * FROM (SELECT DISTINCT * FROM timed) s WHERE shown(n + (random() * 0)::int);
SELECT outcome(statement), statement FROM unnest(ARRAY['SELECT FROM hiding WHERE at < CUT', 'SELECT FROM hiding WHERE TS < CUT',
	'DELETE FROM hiding WHERE at < CUT', 'SELECT FROM hiding_deeply WHERE at < CUT']) statement;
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
