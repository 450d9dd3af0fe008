\i test/prelude.sql
-- Random queries that sort by time give the same rows, in the same order, with
-- the rewrite and without it.  Each selects only what its order decides.
SELECT setseed(0.5);
CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text
	RETURN choices[1 + floor(random() * cardinality(choices))];

-- Twenty times with about ten ids each, and some NULLs.  n does not follow the id.
CREATE TEMP TABLE plain (id bigint UNIQUE, n int, kind int);
INSERT INTO plain
SELECT CASE WHEN n % 17 > 0 THEN
	snowflake_compose(timestamptz '2026-01-01' + floor(random() * 20) * interval '1 ms', n * 37 % 200, 0) END, n, n % 3
FROM generate_series(1, 200) n;
CREATE INDEX ON plain (kind, id);
CREATE TEMP TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TEMP TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (snowflake_compose('2026-01-01 00:00:00.010', 99, 0));
CREATE TEMP TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE plain;
ANALYZE plain, parted;

CREATE FUNCTION pg_temp.key(name text) RETURNS text
	RETURN concat_ws(' ', name, pg_temp.pick('', 'DESC', 'DESC'), pg_temp.pick('', '', '', 'NULLS FIRST', 'NULLS LAST'));

CREATE FUNCTION pg_temp.compare(shape text, OUT differences int, OUT rewritten boolean) LANGUAGE plpgsql AS $$
DECLARE
	query text;
	rows text[];
	plans text[];
	result text;
BEGIN
	SELECT 0, false INTO differences, rewritten;
	FOR i IN 1..40 LOOP
		PERFORM set_config('enable_sort', pg_temp.pick('on', 'off'), true);
		query := format(shape,
			format('(SELECT *, snowflake_timestamp(id) AS at FROM %s) v WHERE %s',
				pg_temp.pick('plain', 'parted', '(SELECT b.id, a.n, a.kind FROM plain a LEFT JOIN parted b ON b.n = 2 * a.n) j'),
				pg_temp.pick('true', 'true', 'kind = 1', $c$at < '2026-01-01 00:00:00.012'$c$, 'at IS NULL', 'n < 0')),
			pg_temp.key('at'), pg_temp.key('id'), pg_temp.pick('1', '7', '25', '500'));
		query := format('SELECT array_agg(q) FROM (%s) q', query);
		FOR pass IN 0..1 LOOP
			PERFORM set_config('snowflake.enable_time_rewrite', pass::text, true);
			EXECUTE query INTO result;
			rows[pass] := result;
			EXECUTE 'EXPLAIN (FORMAT JSON, COSTS OFF) ' || query INTO result;
			plans[pass] := result;
		END LOOP;
		IF rows[0] IS DISTINCT FROM rows[1] THEN
			differences := differences + 1;
			RAISE WARNING 'differs: %', query;
		END IF;
		rewritten := rewritten OR (query !~ 'at <' AND plans[0] <> plans[1]);
	END LOOP;
END $$;

SET jit = off;
SELECT shape, result.* FROM unnest(ARRAY[
	'SELECT at FROM %s ORDER BY %s LIMIT %4$s',
	'SELECT at FROM %s ORDER BY %s OFFSET %4$s',
	'SELECT at, id FROM %s ORDER BY %s, %s LIMIT %s',
	'SELECT kind, at FROM %s ORDER BY kind DESC, %s LIMIT %4$s',
	'SELECT min(at), max(at) FROM %s',
	'SELECT at, n FROM %s ORDER BY %s, n LIMIT %4$s',
	'SELECT at, id, n FROM %s ORDER BY %s, %s, n LIMIT %s',
	'SELECT at FROM %s ORDER BY %s FETCH FIRST %4$s ROWS WITH TIES',
	'SELECT DISTINCT at FROM %s ORDER BY %s LIMIT %4$s',
	'SELECT DISTINCT ON (at) at FROM %s ORDER BY %s LIMIT %4$s',
	'SELECT DISTINCT ON (at) at, id FROM %s ORDER BY %s, %s',
	'SELECT at, count(*) FROM %s GROUP BY at ORDER BY %s LIMIT %4$s',
	'SELECT kind, max(at) FROM %s GROUP BY ROLLUP (kind) ORDER BY kind',
	'SELECT at, rank() OVER (ORDER BY %2$s), count(*) OVER (PARTITION BY at) FROM %1$s ORDER BY %2$s LIMIT %4$s',
	'SELECT at, count(*) FROM (SELECT at FROM %s ORDER BY %s LIMIT %4$s) s GROUP BY at ORDER BY at',
	'SELECT at, generate_series(1, 2) * 0 FROM %s ORDER BY %s LIMIT %4$s']) shape, pg_temp.compare(shape) result;
