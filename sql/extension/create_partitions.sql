-- Partitions.
--
-- This function and the next run with the caller's rights and a fixed
-- search_path.  The extension can move, so they look up its schema ("home")
-- and call its functions through EXECUTE, with arguments of the exact types.

CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake');
	-- Intervals compare 30 days equal to a month, so match their text.
	unit text := CASE
		WHEN step::text = interval '1 year'::text THEN 'year'
		WHEN step::text = interval '1 month'::text THEN 'month'
		WHEN step = '1 week' THEN 'week'
		WHEN step = '1 day' THEN 'day'
		WHEN step = '1 hour' THEN 'hour' END;
	pattern text := CASE unit
		WHEN 'year' THEN 'YYYY' WHEN 'month' THEN 'YYYY_MM' WHEN 'week' THEN 'IYYY_"w"IW'
		WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24' END;
	target record;
	span record;
	period record;
	edge timestamptz;
	edges timestamptz[];
	ids text[];
	stem text;
	suffix text;
	attempt int;
	created text;
BEGIN
	IF num_nulls(parent, step, start, stop, layout) > 0 THEN
		RAISE null_value_not_allowed USING
			MESSAGE = 'table, step, start, stop and layout must not be null',
			HINT = 'For the coming week, start at now() and stop at now() + ''7 days''.';
	ELSIF unit IS NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('step "%s" is not a calendar period', step),
			HINT = 'Use 1 hour, 1 day, 1 week, 1 month or 1 year.';
	ELSIF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot create partitions from %s to %s', start, stop),
			HINT = 'Give two finite times, the earlier one first.';
	END IF;

	SELECT relname, relnamespace, relowner,
		substring(pg_get_expr(adbin, adrelid) FROM 'snowflake_nextval[(]''([^'']*)''') AS key_layout
	INTO target
	FROM pg_class c
		JOIN pg_partitioned_table ON partrelid = c.oid
		JOIN pg_opclass o ON o.oid = partclass[0]
		LEFT JOIN pg_attrdef ON adrelid = c.oid AND adnum = partattrs[0]
	WHERE c.oid = parent AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] <> 0
		AND opcintype = 'bigint'::regtype;
	IF NOT FOUND THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by range on one bigint column', parent),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	ELSIF target.key_layout <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('ids of %s have layout "%s", not "%s"', parent, target.key_layout, layout),
			HINT = format('Pass layout => %L.', target.key_layout);
	END IF;

	-- Where the clocks go back over midnight, the day starts at the second one.
	edge := date_trunc(unit, start);
	edges := ARRAY[CASE WHEN edge > start THEN date_trunc(unit, edge - step) ELSE edge END];
	edge := edges[1];
	LOOP
		edge := CASE WHEN unit = 'hour' THEN date_trunc(unit, edge + step)
			ELSE (date_trunc(unit, edge::timestamp) + step)::timestamptz END;
		edges := edges || edge;
		EXIT WHEN edge >= stop;
		IF cardinality(edges) > 10000 THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('more than 10000 partitions of one %s lie between %s and %s',
					unit, start, stop),
				HINT = 'Use a longer step or a shorter span.';
		END IF;
	END LOOP;

	EXECUTE format('SELECT epoch, expires_at FROM %s.snowflake_layout_info($1)', home)
		INTO span USING layout;
	IF edges[2] <= span.epoch OR edges[cardinality(edges) - 1] >= span.expires_at THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('span from %s to %s is out of range for layout "%s"', start, stop, layout),
			DETAIL = format('The layout runs from %s until %s.', span.epoch, span.expires_at),
			HINT = 'Keep within those times, or pass the layout of the table''s ids.';
	END IF;
	EXECUTE format($q$
		SELECT array_agg(CASE WHEN edge >= $3 THEN 'MAXVALUE'
			ELSE quote_literal(%s.snowflake_min_id(edge, $2)) END ORDER BY edge)
		FROM unnest($1) edge$q$, home) INTO ids USING edges, layout, span.expires_at;

	-- Two schedulers take turns, and readers and writers carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);

	FOR period IN
		SELECT * FROM (
			SELECT since, until, format('FOR VALUES FROM (%s) TO (%s)', low, high) AS bounds
			FROM unnest(edges, edges[2:], ids, ids[2:]) AS p (since, until, low, high)
			WHERE until IS NOT NULL) wanted
		WHERE NOT EXISTS (
			SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
			WHERE inhparent = parent AND pg_get_expr(relpartbound, 0) = bounds)
		ORDER BY since
	LOOP
		-- A name is taken when an hour repeats, or when long names are cut alike.
		attempt := 1;
		LOOP
			suffix := '_' || concat_ws('_', to_char(period.since, pattern), nullif(attempt, 1));
			stem := target.relname;
			WHILE octet_length(stem || suffix) > 63 LOOP
				stem := left(stem, -1);
			END LOOP;
			created := format('%s.%I', target.relnamespace::regnamespace, stem || suffix);
			EXIT WHEN to_regclass(created) IS NULL AND to_regtype(created) IS NULL;
			attempt := attempt + 1;
		END LOOP;

		BEGIN
			EXECUTE format('CREATE TABLE %s PARTITION OF %s %s', created, parent, period.bounds);
		EXCEPTION
			WHEN invalid_object_definition THEN
				RAISE invalid_object_definition USING MESSAGE = SQLERRM,
					DETAIL = format('The %s from %s to %s overlaps a partition with other bounds.',
						unit, period.since, period.until),
					HINT = 'Use the step, time zone and layout that made that partition, or start where it ends.';
			WHEN check_violation THEN
				RAISE check_violation USING
					MESSAGE = format('default partition of %s already has rows for the %s from %s to %s',
						parent, unit, period.since, period.until),
					DETAIL = format('They belong in a partition %s.', period.bounds),
					HINT = 'In one transaction: detach the default partition, repeat this call, move those rows into the table, and attach it again.';
		END;
		EXECUTE format('ALTER TABLE %s OWNER TO %s', created, target.relowner::regrole);
		RETURN NEXT created::regclass;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout)
	IS 'create the missing calendar partitions of a table that is partitioned by id';
