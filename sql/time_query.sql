\i test/prelude.sql
CREATE SCHEMA time_query;
SET search_path = time_query, public;
-- A plan's scans and conditions, without what differs between versions.
CREATE FUNCTION plan(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	line text;
BEGIN
	FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
		CONTINUE WHEN line !~ 'Scan|Cond|Filter|Removed';
		line := regexp_replace(line, '\(\(\(id < ''\d+''::bigint\) AND .*? IS NOT NULL\)', 'check');
		RETURN NEXT regexp_replace(btrim(line, ' ->'), '\$0|\(InitPlan (expr_)?1\).col1', 'subquery');
	END LOOP;
END $$;
CREATE FUNCTION estimate(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	plan json;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN plan -> 0 -> 'Plan' ->> 'Plan Rows';
END $$;
SET enable_bitmapscan = off;

-- A row a minute, for ten days.
CREATE TABLE t (id bigint PRIMARY KEY, n int) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT snowflake_compose(timestamptz '2025-03-01' + n * interval '1 min', 7, 0), n
FROM generate_series(0, 14399) n;
ANALYZE t;

SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) > now() - interval '1 hour'$$);
SELECT plan($$SELECT * FROM t WHERE '2025-03-01 01:00' > snowflake_timestamp(id)$$);
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) = '2025-03-02'$$);
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) >= current_date$$);
SELECT plan($$SELECT * FROM t WHERE NOT snowflake_timestamp(id, 'js53') < localtimestamp$$);
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) BETWEEN (SELECT now()) AND now()$$);
SELECT plan($$UPDATE t SET n = 0 WHERE snowflake_timestamp(id) > '2025-03-10 23:00'$$);
SELECT plan($$DELETE FROM t WHERE snowflake_timestamp(id) <= '2025-03-01 01:00'$$);
SELECT estimate($$SELECT * FROM t WHERE snowflake_timestamp(id) >= date '2025-03-04'
	AND snowflake_timestamp(id) < date '2025-03-05'$$) BETWEEN 1400 AND 1480 AS a_day_is_1440_rows;

-- Reports by day read little more than their day, and estimate it.
CREATE FUNCTION rows_read(condition text) RETURNS TABLE (scan text, at_most_double boolean, selected int, estimated boolean) LANGUAGE plpgsql AS $$
DECLARE
	plan json;
BEGIN
	EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM t WHERE ' || replace(condition, 'TS', 'snowflake_timestamp(id)') INTO plan;
	plan := plan -> 0 -> 'Plan';
	selected := (plan ->> 'Actual Rows')::numeric;
	RETURN QUERY SELECT plan ->> 'Node Type', coalesce((plan ->> 'Rows Removed by Filter')::int, 0) < selected, selected,
		(plan ->> 'Plan Rows')::numeric / selected BETWEEN 0.9 AND 2.1;
END $$;
SELECT condition, r.* FROM unnest(ARRAY[$$TS::date = '2025-03-04'$$, $$date_trunc('day', TS) = '2025-03-04'$$,
	$$(TS AT TIME ZONE 'Asia/Tokyo')::date = '2025-03-04'$$, $$date_trunc('day', TS, 'America/New_York') = '2025-03-04 05:00Z'$$,
	$$date_trunc('hour', TS AT TIME ZONE 'UTC') BETWEEN '2025-03-04 10:00' AND '2025-03-04 12:00'$$, $$TS::date >= '2025-03-10'$$,
	$$TS::date <= '2025-03-01'$$, $$TS <@ tstzrange('2025-03-04', '2025-03-05')$$, $$daterange('2025-03-10', NULL) @> TS::date$$]) condition,
	rows_read(condition) r;

SET enable_bitmapscan = on;
SELECT condition, r.* FROM unnest(ARRAY[$$TS IN ('2025-03-02', '2025-03-09')$$, $$TS::date IN ('2025-03-02', '2025-03-09')$$,
	$$TS IN ('2025-03-02', '2025-03-09') OR TS = '2025-03-04'$$]) condition, rows_read(condition) r;
SET enable_bitmapscan = off;

-- Views, subqueries, joins and unions.
CREATE VIEW v AS SELECT id, n, snowflake_timestamp(id) AS at FROM t;
SELECT plan($$SELECT * FROM v WHERE at > now()$$);
SELECT plan($$SELECT * FROM (SELECT id, sum(n) FROM t GROUP BY id) s WHERE snowflake_timestamp(id) > now()$$);
CREATE TABLE moments AS SELECT timestamptz '2025-03-05' AS at;
ANALYZE moments;
SELECT plan($$SELECT * FROM moments LEFT JOIN v ON v.at > '2025-03-10 23:00'$$);
SELECT plan($$SELECT * FROM moments m JOIN v ON v.at BETWEEN m.at AND m.at + '1 hour'$$);
SELECT plan($$SELECT * FROM moments m JOIN v USING (at)$$);
SELECT plan($$SELECT * FROM (TABLE v UNION ALL SELECT id, n, now() - n * interval '1s' FROM t
	UNION ALL SELECT * FROM v WHERE n > 0) u WHERE at > '2025-03-10 23:00'$$);
SELECT plan($$SELECT * FROM (TABLE t UNION ALL TABLE t) u WHERE snowflake_timestamp(id) = '2025-03-02'$$);

-- Pruning while planning, and when a generic plan starts.
CREATE TABLE p (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('p', '1 day', '2025-03-01', '2025-03-11');
SELECT plan($$SELECT * FROM p WHERE snowflake_timestamp(id) >= '2025-03-04' AND snowflake_timestamp(id) < '2025-03-05'$$);
CREATE TABLE months (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('months', '1 month', '2025-02-01', '2026-01-01');
SELECT plan($$SELECT * FROM months WHERE snowflake_timestamp(id)::date = '2025-06-15'$$) ~ 'Removed' AS left_for_run_time;
SET plan_cache_mode = force_generic_plan;
PREPARE pruned (date) AS SELECT * FROM p WHERE snowflake_timestamp(id) >= $1;
SELECT plan($$EXECUTE pruned ('2025-03-10')$$);
PREPARE bound (timestamptz) AS SELECT * FROM t WHERE snowflake_timestamp(id) = $1;
SELECT plan($$EXECUTE bound ('2025-03-02')$$);
EXECUTE bound ('2025-03-02');
EXECUTE bound (NULL);
RESET plan_cache_mode;

-- Left alone: volatile bounds, bounds from the same row, and all when the setting is off.
CREATE SEQUENCE calls;
SELECT count(*) FROM t WHERE snowflake_timestamp(id) = timestamptz '2025-03-01' + (nextval('calls') - 1) * interval '1 min';
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) > clock_timestamp()$$);
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) > to_timestamp(n)$$);
SET snowflake.enable_time_rewrite = off;
SELECT plan($$SELECT * FROM t WHERE snowflake_timestamp(id) > now()$$);
RESET snowflake.enable_time_rewrite;

-- Indexes and partition keys on the expression still serve.
CREATE TABLE e AS TABLE t;
CREATE INDEX leading_time ON e (snowflake_timestamp(id));
ANALYZE e;
CLUSTER e USING leading_time;
SELECT plan($$SELECT * FROM e WHERE snowflake_timestamp(id) > now()$$);
DROP INDEX leading_time;
CREATE INDEX partial_time ON e (n) WHERE snowflake_timestamp(id) > '2025-03-10 23:00';
SELECT plan($$SELECT * FROM e WHERE snowflake_timestamp(id) > '2025-03-10 23:30'$$);
CREATE TABLE k (id bigint) PARTITION BY RANGE (snowflake_timestamp(id));
CREATE TABLE k_old PARTITION OF k FOR VALUES FROM (MINVALUE) TO ('2025-03-05');
CREATE TABLE k_new PARTITION OF k FOR VALUES FROM ('2025-03-05') TO (MAXVALUE);
SELECT plan($$SELECT * FROM k WHERE snowflake_timestamp(id) > '2025-03-06'$$);

-- A child table gets its parent's range, under a union too.
CREATE TABLE parent (id bigint);
CREATE TABLE old_child (CHECK (id < snowflake_min_id('2025-03-05'))) INHERITS (parent);
CREATE TABLE new_child (CHECK (id >= snowflake_min_id('2025-03-05'))) INHERITS (parent);
SELECT plan($$SELECT * FROM (TABLE parent UNION ALL TABLE k) u WHERE snowflake_timestamp(id) > '2025-03-06'$$);

-- Order and extremes come from the key.
SELECT plan($$SELECT n FROM v ORDER BY at DESC LIMIT 20$$);
SELECT plan($$SELECT * FROM v WHERE at < '2025-03-05' ORDER BY at DESC, id DESC LIMIT 20$$);
SELECT plan($$SELECT min(at), max(at) FROM v$$);
SELECT min(at), max(at) FROM v;
ALTER TABLE p ADD PRIMARY KEY (id);
SELECT plan($$SELECT * FROM p WHERE snowflake_timestamp(id) < '2025-03-03' ORDER BY snowflake_timestamp(id) DESC LIMIT 20$$);
CREATE TABLE tenants (tenant int, id snowflake_id, PRIMARY KEY (tenant, id));
SELECT plan($$SELECT * FROM tenants ORDER BY tenant, snowflake_timestamp(id, 'js53') LIMIT 20$$);
SELECT plan($$SELECT * FROM tenants WHERE tenant = 1 ORDER BY snowflake_timestamp(id) DESC, id % 2 LIMIT 20$$);
SELECT plan($$SELECT * FROM v ORDER BY at DESC, n LIMIT 20$$);
SELECT plan($$SELECT lag(n) OVER (ORDER BY at) FROM v WHERE at > '2025-03-05' LIMIT 20$$);
SELECT plan($$SELECT * FROM v WHERE (at, id) < ('2025-03-05', 0) ORDER BY at DESC, id DESC LIMIT 20$$);
SELECT plan($$SELECT * FROM (TABLE v UNION ALL TABLE v) u ORDER BY at DESC LIMIT 20$$);
SELECT plan($$SELECT * FROM v ORDER BY at DESC FETCH FIRST 20 ROWS WITH TIES$$);
CREATE INDEX by_time ON e (n, snowflake_timestamp(id));
CREATE INDEX ON e (id);
SELECT plan($$SELECT * FROM e ORDER BY n, snowflake_timestamp(id) LIMIT 20$$);

-- An id that is too wide for the layout matches no comparison.
CREATE TABLE odd AS SELECT unnest('{14745600000, 9007199254740991, 9007199254740992}'::bigint[]) AS id;
SELECT id FROM odd WHERE snowflake_timestamp(id, 'js53') < 'infinity';
SELECT id FROM odd WHERE snowflake_timestamp(id, 'js53') > '-infinity';

SELECT pg_temp.try($$snowflake_id_limit('=', now(), 'standard')$$);

-- A function of the user's sees no hidden row, be it in the bound or beside it.
CREATE ROLE regress_time_reader;
GRANT USAGE ON SCHEMA time_query TO regress_time_reader;
CREATE FUNCTION peek(n int) RETURNS timestamptz STABLE COST 0.0001 LANGUAGE plpgsql
	AS $$BEGIN RAISE NOTICE 'saw %', n; RETURN '2025-03-01'; END$$;
CREATE TABLE secret AS SELECT * FROM t WHERE n < 4;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM secret WHERE n::text::int = 2;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY one ON secret USING (n::text::int = 1);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY recent ON t USING (snowflake_timestamp(id) >= '2025-03-10 23:58');
GRANT SELECT, DELETE ON secret, barrier, t, moments TO regress_time_reader;
SET ROLE regress_time_reader;
SELECT n FROM secret WHERE snowflake_timestamp(id) >= peek(n);
SELECT n FROM secret WHERE snowflake_timestamp(id) < '2025-03-01' OR peek(n) IS NOT NULL;
SELECT n FROM barrier WHERE snowflake_timestamp(id) < '2025-03-01' OR peek(n) IS NOT NULL;
SELECT n FROM (TABLE secret UNION ALL TABLE barrier) u
WHERE snowflake_timestamp(id) < '2025-03-01' OR peek(n) IS NOT NULL;
DELETE FROM barrier WHERE snowflake_timestamp(id) < '2025-03-01' OR peek(n) IS NULL;
SELECT plan($$SELECT * FROM t$$);
SELECT n FROM t WHERE snowflake_timestamp(id) > '2025-03-02' ORDER BY n;
RESET ROLE;

-- A role that may not call the rewrite's functions gets the condition as it wrote it.
SET plan_cache_mode = force_generic_plan;
BEGIN;
GRANT SELECT ON e, p TO regress_time_reader;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_timestamp TO regress_time_reader;
PREPARE recent AS SELECT count(*) FROM (SELECT id FROM e UNION ALL TABLE p) u
	WHERE snowflake_timestamp(id) BETWEEN '2025-03-10 23:58' AND now();
EXECUTE recent;
SET ROLE regress_time_reader;
EXECUTE recent;
ROLLBACK;

-- A marker that a user writes is an ordinary function, in a query and in a table's definition.
CREATE TABLE marked (a int, b int, id bigint, CHECK (NOT snowflake_time_condition(id < 0 OR snowflake_timestamp(id) < '2025-03-01')));
INSERT INTO marked SELECT 1, 1, max(id) FROM t;
SELECT count(*) FROM (TABLE marked UNION ALL TABLE marked) u
WHERE snowflake_time_condition(id < 0 OR snowflake_timestamp(id) > '2025-03-02') AND snowflake_timestamp(id) > '2025-03-02';

-- Nothing is remembered of an extension that is gone.
BEGIN;
SET LOCAL client_min_messages = warning;
SELECT FROM t WHERE snowflake_timestamp(id) > now() \; DROP EXTENSION snowflake CASCADE \;
SELECT count(*) FROM (TABLE moments UNION ALL TABLE moments) u WHERE at < now();
ROLLBACK;


SET client_min_messages = warning;
DROP SCHEMA time_query CASCADE;
DROP ROLE regress_time_reader;
