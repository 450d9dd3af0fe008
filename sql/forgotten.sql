\i test/prelude.sql
CREATE SCHEMA forgotten;
SET search_path = forgotten, public;
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'), n int);
INSERT INTO t (n) SELECT generate_series(1, 1000);

-- The call would read every id as January 2025.
DELETE FROM t WHERE snowflake_timestamp(id) < now() - interval '90 days';
\echo :SQLSTATE
SELECT count(*) FROM t WHERE snowflake_timestamp(id) < now() - interval '90 days';
DELETE FROM t WHERE id < snowflake_min_id('2025-06-01');
DELETE FROM t WHERE snowflake_timestamp(id, 'js53') < now() - interval '90 days';
SELECT count(*) FROM t;

CREATE TABLE std (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int);
CREATE TABLE tw (id snowflake_id PRIMARY KEY DEFAULT snowflake_nextval('twitter'));
CREATE TABLE wide (id bigint DEFAULT snowflake_nextval('time=41, shard=12, sequence=10'));
CREATE TABLE plain (id bigint, n int);
CREATE TABLE refers (t_id bigint REFERENCES t);
CREATE TABLE parted (id bigint DEFAULT snowflake_nextval('js53')) PARTITION BY HASH (id);
CREATE TABLE part (id bigint);
ALTER TABLE parted ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE VIEW renamed AS SELECT n, id AS key FROM t;
CREATE VIEW timed AS SELECT id, n, snowflake_timestamp(id) AS at FROM t;
CREATE VIEW barrier WITH (security_barrier) AS TABLE timed;
CREATE VIEW written AS SELECT id, snowflake_timestamp(id, 'standard') AS at FROM t;
CREATE VIEW united AS SELECT id, snowflake_timestamp(id) AS at FROM std UNION ALL SELECT id, snowflake_timestamp(id) FROM t;
CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_timestamp(id);
CREATE FUNCTION old_ids() RETURNS SETOF bigint STABLE LANGUAGE sql
	AS $$SELECT id FROM t WHERE snowflake_timestamp(id) < now()$$;

-- Whether a statement is refused.  The rewrite must make no difference.
CREATE FUNCTION refused(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	verdicts boolean[];
	setting text;
BEGIN
	FOREACH setting IN ARRAY '{on, off}'::text[] LOOP
		PERFORM set_config('snowflake.enable_time_rewrite', setting, true);
		BEGIN
			EXECUTE 'EXPLAIN ' || statement;
			verdicts := verdicts || false;
		EXCEPTION WHEN invalid_parameter_value THEN
			verdicts := verdicts || true;
		END;
	END LOOP;
	RETURN CASE WHEN verdicts[1] = verdicts[2] THEN verdicts[1] END;
END $$;
CREATE TABLE cases (wrong boolean, statement text);
\set ECHO none
INSERT INTO cases SELECT true, unnest(ARRAY[
	$$UPDATE t SET n = 0 WHERE snowflake_timestamp(id) > now()$$,
	$$UPDATE t SET n = snowflake_shard(id)$$,
	$$UPDATE t SET n = 0 RETURNING snowflake_sequence(id)$$,
	$$DELETE FROM t WHERE snowflake_timestamp(id => id)::date < current_date$$,
	$$DELETE FROM t WHERE snowflake_to_uuid(id) < gen_random_uuid()$$,
	$$DELETE FROM t WHERE (snowflake_decode(id)).shard = 7$$,
	$$DELETE FROM t WHERE snowflake_decode(id) IS NULL$$,
	$$DELETE FROM t WHERE made(id) < now()$$,
	$$DELETE FROM tw WHERE snowflake_timestamp(id) < now()$$,
	$$DELETE FROM wide WHERE snowflake_shard(id) = 1$$,
	$$DELETE FROM refers WHERE snowflake_timestamp(t_id) < now()$$,
	$$DELETE FROM parted WHERE snowflake_timestamp(id) < now()$$,
	$$DELETE FROM part WHERE snowflake_timestamp(id) < now()$$,
	$$DELETE FROM renamed WHERE snowflake_timestamp(key) < now()$$,
	$$DELETE FROM timed WHERE at < now()$$,
	$$DELETE FROM barrier WHERE at < now()$$,
	$$DELETE FROM t WHERE id < snowflake_min_id(now())$$,
	$$DELETE FROM t WHERE snowflake_max_id('2026-01-01') >= id$$,
	$$DELETE FROM tw WHERE id BETWEEN 0 AND snowflake_max_id('2026-01-01')$$,
	$$DELETE FROM t WHERE id < (SELECT snowflake_min_id('2026-01-01'))$$,
	$$DELETE FROM t WHERE id < (SELECT snowflake_min_id(now() - t.n * interval '1 day'))$$,
	$$DELETE FROM t USING snowflake_min_id('2026-01-01') low WHERE id < low$$,
	$$DELETE FROM t USING snowflake_min_id(now()) low WHERE id < low$$,
	$$WITH c AS (SELECT snowflake_min_id(now()) AS low) DELETE FROM t USING c WHERE id < low$$,
	$$WITH c AS MATERIALIZED (SELECT snowflake_min_id(now()) AS low) DELETE FROM t WHERE id < (TABLE c)$$,
	$$WITH d AS (DELETE FROM t WHERE snowflake_timestamp(id) < now() RETURNING 1) SELECT count(*) FROM d$$,
	$$WITH d AS (DELETE FROM t RETURNING id) SELECT snowflake_timestamp(id) FROM d$$,
	$$WITH RECURSIVE r AS (SELECT id FROM t UNION SELECT id FROM r) DELETE FROM plain USING r WHERE snowflake_timestamp(r.id) < now()$$,
	$$MERGE INTO plain USING t ON t.n = plain.n WHEN MATCHED AND snowflake_timestamp(t.id) < now() THEN DELETE$$,
	$$INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = snowflake_shard(excluded.id)$$,
	$$DELETE FROM t WHERE EXISTS (SELECT FROM snowflake_decode(t.id) WHERE created_at < now())$$,
	$$DELETE FROM t WHERE (SELECT snowflake_timestamp(t.id)) < now()$$,
	$$DELETE FROM t WHERE (SELECT (SELECT snowflake_timestamp(t.id) FROM plain)) < now()$$,
	$$DELETE FROM t WHERE snowflake_timestamp((SELECT t.id)) < now()$$,
	$$DELETE FROM t WHERE (id, n) < (snowflake_min_id(now()), 0)$$,
	$$DELETE FROM t USING (VALUES (1, snowflake_min_id(now())), (2, 0)) v (k, low) WHERE n = k AND id < low$$,
	$$DELETE FROM plain USING (SELECT made(id) AS at FROM t LIMIT 5) s WHERE s.at < now()$$,
	$$DELETE FROM plain USING (TABLE timed LIMIT 5) s RETURNING s$$,
	$$DELETE FROM plain WHERE snowflake_timestamp((SELECT max(id) FROM t)) < now()$$]);
INSERT INTO cases SELECT true, format('DELETE FROM plain WHERE n IN (%s)', unnest(ARRAY[
	$$SELECT n FROM t WHERE snowflake_timestamp(id) < now()$$,
	$$SELECT n FROM t ORDER BY snowflake_timestamp(id) LIMIT 5$$,
	$$SELECT 1 FROM t HAVING max(snowflake_timestamp(id)) < now()$$,
	$$SELECT 1 FROM t HAVING snowflake_timestamp(min(id)) < now()$$,
	$$SELECT 1 FROM t GROUP BY id HAVING snowflake_shard(id) < count(*)$$,
	$$SELECT n FROM t, snowflake_decode(id) d WHERE d.created_at < now()$$,
	$$SELECT n FROM t, LATERAL (SELECT * FROM snowflake_decode(t.id)) d WHERE d.shard = 1$$,
	$$SELECT n FROM t, LATERAL (SELECT snowflake_timestamp(t.id) AS at OFFSET 0) d WHERE at < now()$$,
	$$SELECT n FROM (SELECT * FROM renamed LIMIT 5) s WHERE snowflake_timestamp(key) < now()$$,
	$$SELECT 1 FROM (SELECT id FROM t GROUP BY id LIMIT 5) s WHERE snowflake_timestamp(id) < now()$$,
	$$WITH c AS MATERIALIZED (TABLE t) SELECT n FROM (TABLE c LIMIT 5) s WHERE snowflake_timestamp(id) < now()$$,
	$$WITH c AS MATERIALIZED (TABLE timed) SELECT n FROM c WHERE at < now()$$,
	$$SELECT n FROM (TABLE std UNION ALL TABLE t) u WHERE snowflake_timestamp(id) < now()$$,
	$$SELECT n FROM (TABLE std UNION TABLE t) u WHERE snowflake_timestamp(id) < now()$$,
	$$SELECT 1 FROM united WHERE at < now()$$,
	$$SELECT 1 FROM t FULL JOIN plain USING (id) WHERE snowflake_timestamp(id) < now()$$,
	$$SELECT 1 FROM (SELECT id FROM (t JOIN plain USING (id)) j LIMIT 5) s WHERE snowflake_timestamp(id) < now()$$,
	$$SELECT 1 FROM std LEFT JOIN timed ON true WHERE at IS NULL$$,
	$$SELECT 1 FROM t, snowflake_decode(id) d, LATERAL (SELECT WHERE d.created_at < now() LIMIT 1) l$$,
	$$SELECT 1 FROM united, LATERAL (SELECT WHERE at < now() LIMIT 1) l$$,
	$$SELECT 1 FROM ((TABLE timed LIMIT 5) UNION ALL (SELECT id, n, now() FROM std LIMIT 5)) u WHERE at < now()$$,
	$$SELECT 1 FROM (SELECT * FROM (TABLE timed LIMIT 5) a LIMIT 4) b WHERE at < now()$$,
	$$SELECT 1 FROM old_ids()$$]));
INSERT INTO cases SELECT false, unnest(ARRAY[
	$$DELETE FROM std WHERE snowflake_timestamp(id) < now() AND id < snowflake_min_id(now())$$,
	$$DELETE FROM plain WHERE snowflake_timestamp(id) < now()$$,
	$$DELETE FROM t WHERE snowflake_timestamp(id, 'standard') < now()$$,
	$$DELETE FROM t WHERE snowflake_timestamp(layout => 'twitter', id => id) < now()$$,
	$$DELETE FROM t WHERE id < snowflake_min_id('2026-01-01', 'standard')$$,
	$$DELETE FROM t WHERE id < (SELECT snowflake_min_id(now(), 'js53'))$$,
	$$DELETE FROM written WHERE at < now()$$,
	$$DELETE FROM timed WHERE n = 1$$,
	$$DELETE FROM tw WHERE snowflake_shard(id) = 1 AND snowflake_sequence(id) = 1$$,
	$$DELETE FROM tw WHERE (snowflake_decode(id)).worker = 1$$,
	$$DELETE FROM tw WHERE EXISTS (SELECT FROM snowflake_decode(tw.id) WHERE shard = 1)$$,
	$$DELETE FROM wide WHERE snowflake_timestamp(id) < now() AND id < snowflake_min_id(now())$$,
	$$DELETE FROM t WHERE snowflake_timestamp(n) < now() AND n < snowflake_min_id(now())$$,
	$$DELETE FROM t WHERE snowflake_timestamp(id << 10) < now()$$,
	$$DELETE FROM t WHERE snowflake_timestamp(CASE WHEN n = 1 THEN id END, 'js53') < now()$$,
	$$DELETE FROM t USING std WHERE snowflake_timestamp(std.id) < now() AND std.id < snowflake_min_id(now())$$,
	$$DELETE FROM t WHERE EXISTS (SELECT FROM std, LATERAL (SELECT * FROM snowflake_decode(std.id)) d WHERE shard = t.n)$$,
	$$DELETE FROM std WHERE (SELECT snowflake_timestamp(std.id) FROM t) < now()$$,
	$$DELETE FROM plain USING (TABLE std EXCEPT TABLE t) s WHERE snowflake_timestamp(s.id) < now()$$,
	$$DELETE FROM plain WHERE n = (SELECT n FROM (TABLE timed LIMIT 1) s)$$,
	$$WITH batch AS (TABLE timed LIMIT 5) DELETE FROM t USING batch WHERE batch.id = t.id$$,
	$$DELETE FROM t WHERE id IN (SELECT id FROM barrier WHERE n = 1)$$,
	$$UPDATE plain SET n = d.shard FROM tw, snowflake_decode(tw.id) d$$,
	$$UPDATE plain SET n = 1 FROM united WHERE united.id = plain.id$$,
	$$DELETE FROM std USING (SELECT 1 AS k, id FROM std UNION ALL SELECT 2, id FROM t) u WHERE k = 1 AND snowflake_timestamp(u.id) < now()$$,
	$$DELETE FROM plain USING united WHERE united.id = plain.id$$,
	$$WITH t AS MATERIALIZED (TABLE std) DELETE FROM plain USING t WHERE snowflake_timestamp(t.id) < now()$$]);
\set ECHO all
SELECT wrong, count(*) FROM cases GROUP BY 1 ORDER BY 1;
SELECT * FROM cases WHERE refused(statement) IS DISTINCT FROM wrong;

-- A CTE that is reached by a billion paths is followed once.
SELECT refused('WITH c0 AS (SELECT id FROM t)' || string_agg(format(', c%s AS (TABLE c%2$s UNION TABLE c%2$s)', n, n - 1), '')
	|| 'DELETE FROM plain USING c30 WHERE snowflake_timestamp(c30.id) < now()') FROM generate_series(1, 30) n;

-- A layout that cannot be evaluated is no reason for silence.
CREATE FUNCTION name_of() RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'js53'$$;
CREATE FUNCTION app_layout() RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT name_of()$$;
CREATE TABLE indirect (id bigint DEFAULT snowflake_nextval(app_layout()));
SELECT refused('DELETE FROM indirect WHERE snowflake_timestamp(id) < now()');
DROP FUNCTION name_of;
DELETE FROM indirect WHERE snowflake_timestamp(id) < now();

-- Statements that only add or read rows get a warning, once.
INSERT INTO plain SELECT id, snowflake_shard(id) + snowflake_shard(id) FROM t LIMIT 0;
\set VERBOSITY terse
SELECT snowflake_advance(max(id)) FROM t;

-- A cached plan notices a changed default, of a table that it does not read too.
SET plan_cache_mode = force_generic_plan;
CREATE TABLE std_refers (id bigint REFERENCES std);
PREPARE own AS DELETE FROM std WHERE snowflake_timestamp(id) < now();
PREPARE referring AS DELETE FROM std_refers WHERE snowflake_timestamp(id) < now();
EXECUTE own;
EXECUTE referring;
ALTER TABLE std ALTER id SET DEFAULT snowflake_nextval('discord');
EXECUTE own;
EXECUTE referring;
ALTER TABLE std ALTER id SET DEFAULT snowflake_nextval();
EXECUTE own;

-- And so does a new plan, when a change to the usual default is rolled back.
BEGIN;
ALTER TABLE t ALTER id SET DEFAULT snowflake_nextval();
DELETE FROM t WHERE snowflake_timestamp(id) > '2090-01-01';
ROLLBACK;
DELETE FROM t WHERE snowflake_timestamp(id) > '2090-01-01';

-- A table's own definition is checked when it is committed.
CREATE TABLE stored (at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	id bigint DEFAULT snowflake_nextval('js53'));
CREATE INDEX ON t (snowflake_shard(id));
CREATE TABLE keyed (id bigint DEFAULT snowflake_nextval('js53')) PARTITION BY LIST (snowflake_shard(id));
CREATE INDEX ON std (snowflake_timestamp(id));
ALTER TABLE std ALTER id SET DEFAULT snowflake_nextval('discord');
ALTER TABLE tw ADD CHECK (snowflake_timestamp(id) < '2100-01-01');
CREATE TABLE fine (id bigint DEFAULT snowflake_nextval('js53'),
	at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'js53')) STORED);
INSERT INTO stored DEFAULT VALUES;

SET client_min_messages = warning;
DROP SCHEMA forgotten CASCADE;
