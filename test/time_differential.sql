-- Random conditions give the same rows with the rewrite and without it.  See
-- test/t/time_differential.pl.
CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text
	RETURN choices[1 + floor(random() * cardinality(choices))];
CREATE TEMP TABLE ids (id bigint UNIQUE);
CREATE TEMP TABLE parted (id bigint UNIQUE) PARTITION BY RANGE (id);
CREATE TEMP TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (110000000000000);
CREATE TEMP TABLE high PARTITION OF parted FOR VALUES FROM (110000000000000) TO (MAXVALUE) PARTITION BY RANGE (id);
CREATE TEMP TABLE nulls PARTITION OF parted DEFAULT;
CREATE TEMP TABLE early PARTITION OF high FOR VALUES FROM (MINVALUE) TO (130000000000000000);
CREATE TEMP TABLE late PARTITION OF high DEFAULT;
CREATE INDEX ON high (snowflake_timestamp(id, 'mastodon'));

-- Mostly at, or a hair from, the time of a row.
CREATE FUNCTION pg_temp.bound(layout snowflake_layout) RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN random() < 0.8 THEN
		format('(%L::timestamptz + %L::interval)::%s', at,
			pg_temp.pick('0', '0', '1 us', '-1 us', '999 us', '1 ms', '-1 ms', '5 ms', '-0.5 s'),
			pg_temp.pick('timestamptz', 'timestamptz', 'timestamp', 'date'))
	ELSE pg_temp.pick('NULL::timestamptz', 'NULL::date', 'now()', '(SELECT now())', 'current_date',
		'timestamptz ''infinity''', 'timestamptz ''-infinity''', 'timestamp ''infinity''',
		'date ''infinity''', 'date ''-infinity''', 'date ''5000000-01-01''', 'date ''4714-11-24 BC''',
		'timestamp ''294276-12-31 23:59:59''', 'timestamp ''4714-11-24 00:00 BC''',
		'timestamptz ''1969-12-31''', 'timestamp ''2025-11-02 01:30''', 'timestamp ''2025-03-09 02:30''')
	END
	FROM (SELECT snowflake_timestamp(id, layout) AS at FROM ids ORDER BY random() LIMIT 1) chosen
$$;
CREATE FUNCTION pg_temp.near(layout snowflake_layout) RETURNS text LANGUAGE sql AS $$
	SELECT format('%L::timestamptz', snowflake_timestamp(id, layout)) FROM ids ORDER BY random() LIMIT 1
$$;

-- Havana repeats and skips midnight, Santiago the hour before it, and Apia has skipped a day.
CREATE FUNCTION pg_temp.zone() RETURNS text
	RETURN pg_temp.pick('UTC', 'America/New_York', 'Asia/Kathmandu', 'America/Havana', 'America/Santiago', 'Pacific/Apia', 'XXX+100');
CREATE FUNCTION pg_temp.calendar(time_ text) RETURNS text LANGUAGE sql AS $$
	SELECT format(pg_temp.pick('%1$s::date', '%1$s::timestamp', '(%1$s AT TIME ZONE %2$L)', '(%1$s AT TIME ZONE %2$L)::date',
			'date_trunc(%3$L, %1$s)', 'date_trunc(%3$L, %1$s, %2$L)', 'date_trunc(%3$L, %1$s AT TIME ZONE %2$L)', 'date_trunc(%3$L, %1$s)::date',
			'(date_trunc(%3$L, %1$s AT TIME ZONE %2$L) AT TIME ZONE %2$L)'),
		time_, pg_temp.zone(), pg_temp.pick('hour', 'day', 'day', 'day', 'week', 'month', 'year'))
$$;
CREATE FUNCTION pg_temp.condition(layout snowflake_layout, depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	IF depth > 0 AND random() < 0.5 THEN
		RETURN format(pg_temp.pick('(%s AND %s)', '(%s OR %s)', 'NOT (%s OR %s)', '((%s) IS NULL OR %s)'),
			pg_temp.condition(layout, depth - 1), pg_temp.condition(layout, depth - 1));
	END IF;
	IF random() < 0.1 THEN
		RETURN format(pg_temp.pick('%1$s <@ tstzrange(least(%2$s, %3$s), greatest(%2$s, %3$s), ''[]'')', 'tstzrange(%2$s, NULL, ''()'') @> %1$s',
				'%1$s::date <@ daterange(NULL, (%2$s)::date)'),
			format('snowflake_timestamp(id, %L)', layout), pg_temp.near(layout), pg_temp.near(layout));
	ELSIF random() < 0.5 THEN
		RETURN format('%s %s %s', pg_temp.calendar(format('snowflake_timestamp(id, %L)', layout)), pg_temp.pick('<', '<=', '=', '>=', '>'),
			CASE WHEN random() < 0.7 THEN pg_temp.calendar(pg_temp.near(layout)) ELSE pg_temp.bound(layout) END);
	END IF;
	RETURN format(pg_temp.pick('%1$s %2$s %3$s', '%3$s %2$s %1$s', 'NOT %1$s %2$s %3$s', '%1$s BETWEEN %3$s AND %4$s'),
		format('snowflake_timestamp(%s, %L)', pg_temp.pick('id', 'id', 'other'), layout), pg_temp.pick('<', '<=', '=', '>=', '>', '<>'),
		pg_temp.bound(layout), pg_temp.bound(layout));
END $$;

-- A FROM item with the columns "id" and "other".
CREATE FUNCTION pg_temp.source(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	IF depth = 0 OR random() < 0.3 THEN
		RETURN format('(SELECT id, id AS other FROM %s)', pg_temp.pick('ids', 'parted', 'high'));
	END IF;
	RETURN format(pg_temp.pick(
			'(SELECT * FROM %s a UNION ALL SELECT * FROM %s b)',
			'(SELECT * FROM %s a UNION ALL (SELECT * FROM %s b OFFSET 0))',
			'(SELECT b.id, a.other FROM %s a LEFT JOIN %s b ON b.id = a.id - 1)',
			'(SELECT y.* FROM (SELECT * FROM %s x WHERE hashint8(id) %% 30 = 0) x, LATERAL (SELECT a.id, x.id AS other FROM parted a
				UNION ALL SELECT b.id, x.other FROM %s b) y)',
			'(SELECT y.* FROM parted x, LATERAL (SELECT x.id, a.id AS other FROM ids a
				UNION ALL (SELECT b.id, x.id FROM parted b UNION ALL SELECT x.id, c.other FROM %s c)) y WHERE hashint8(x.id) %% 30 = 0)'),
		pg_temp.source(depth - 1), pg_temp.source(0));
END $$;

CREATE FUNCTION pg_temp.compare(layout snowflake_layout, OUT differences int, OUT most_rewritten boolean,
	OUT many_selective boolean) LANGUAGE plpgsql AS $$
DECLARE
	last bigint := snowflake_max_id('infinity', layout);
	query text;
	plan text;
	plain bigint[];
	rewritten bigint[];
	changed int := 0;
	selective int := 0;
BEGIN
	TRUNCATE ids, parted;
	INSERT INTO ids
	SELECT DISTINCT unnest(ARRAY[1::bigint << 40, (1::bigint << 40) + 1, last, last - 1, NULL, snowflake_min_id(at, layout), snowflake_max_id(at, layout)])
	FROM unnest('{2025-03-09 07:30Z, 2025-11-02 05:30Z, 2025-11-02 06:30Z, 2026-01-01 05:00Z, 2026-01-01 00:00Z}'::timestamptz[]) base,
		unnest('{-1 s, -10 ms, -1 ms, 0, 1 ms, 10 ms, 1 s}'::interval[]) shift, LATERAL (SELECT base + shift) s (at);
	INSERT INTO ids
	SELECT snowflake_min_id(base + shift * interval '30 min', layout)
	FROM unnest('{2025-03-09 05:00Z, 2025-11-02 05:00Z, 2025-04-06 03:00Z, 2025-09-07 04:00Z, 2011-12-30 10:00Z}'::timestamptz[]) base,
		unnest('{-49, -48, -47, -3, -2, -1, 0, 1, 2, 3, 46, 47, 48, 49}'::int[]) shift
	WHERE base > (snowflake_layout_info(layout)).epoch ON CONFLICT DO NOTHING;
	INSERT INTO parted TABLE ids;

	differences := 0;
	FOR i IN 1..250 LOOP
		PERFORM set_config('TimeZone', pg_temp.zone(), true),
			set_config('enable_seqscan', pg_temp.pick('on', 'off'), true);
		query := format('SELECT ARRAY[count(*), sum(hashint8(id)), sum(hashint8(other))] FROM %s s WHERE %s',
			pg_temp.source(2), pg_temp.condition(layout, 2));
		SET LOCAL snowflake.enable_time_rewrite = off;
		EXECUTE query INTO plain;
		SET LOCAL snowflake.enable_time_rewrite = on;
		EXECUTE query INTO rewritten;
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		IF plain IS DISTINCT FROM rewritten THEN
			differences := differences + 1;
			RAISE WARNING 'differs in %: %', current_setting('TimeZone'), query;
		END IF;
		changed := changed + (plan ~ 'id >= ')::int;
		selective := selective + (plain[1] BETWEEN 1 AND 100)::int;
	END LOOP;
	most_rewritten := changed > 150;
	many_selective := selective > 25;
END $$;
