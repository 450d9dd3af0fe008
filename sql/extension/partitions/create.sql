-- Creating partitions.  converting.sql explains why the function sets the search path by hand.

CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT NULL) RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
AS $$
DECLARE
	callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
	epoch pg_catalog.timestamptz;
	expires_at pg_catalog.timestamptz;
	covered pg_catalog.int8multirange;
	part pg_catalog.record;
	model pg_catalog.pg_class;
	bounds pg_catalog.text;
	stem pg_catalog.text;
	ending pg_catalog.text;
	attempt int;
	created pg_catalog.text;
	statements pg_catalog.text[];
	statement pg_catalog.text;
BEGIN
	PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
	IF num_nulls(parent, step, start, stop) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, step, start and stop must not be null',
			HINT = 'For the coming week, start at now() and stop at now() + ''7 days''.';
	END IF;
	SELECT k.layout, k.epoch, k.expires_at INTO layout, epoch, expires_at
	FROM @extschema@.snowflake_internal_partition_key(parent, snowflake_create_partitions.layout) k;
	-- Without the switch, a later call that forgot the layout could drop these partitions as standard ones, too early.
	IF layout::text <> 'standard' AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake_layouts') THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('cannot create partitions of %s, because layout "%s" is not switched on in this database', parent, layout),
			HINT = 'Run "CREATE EXTENSION snowflake_layouts;" as the database''s owner.';
	ELSIF (SELECT bool_or(p.until <= epoch OR p.since >= expires_at) FROM @extschema@.snowflake_internal_periods(step, start, stop) p) THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('span from %s to %s is out of range for layout "%s"', start, stop, layout),
			DETAIL = format('The layout runs from %s until %s.', epoch, expires_at),
			HINT = 'Keep within those times, or pass the layout of the table''s ids.';
	END IF;

	-- This lock makes two schedulers take turns, while readers and writers carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(int8range(low, high)), '{}') INTO covered FROM @extschema@.snowflake_internal_partition_bounds(parent);
	SELECT * INTO model FROM pg_class WHERE oid = parent;

	-- Partitions of another step or time zone may cover parts of a period.  Each part that is left gets a partition.
	FOR part IN
		SELECT p.*, unnest(int8multirange(int8range(@extschema@.snowflake_min_id(p.since, layout),
			CASE WHEN p.until < expires_at THEN @extschema@.snowflake_min_id(p.until, layout) END)) - covered) AS ids
		FROM @extschema@.snowflake_internal_periods(step, start, stop) p
	LOOP
		-- An insert that has already chosen the default partition would fail once we took its ids from there.
		IF part.since < clock_timestamp() + '1 minute' AND (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent) THEN
			EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', parent);
		END IF;

		-- A name is taken when an hour repeats, or when long names are cut alike.
		stem := model.relname;
		attempt := 1;
		LOOP
			ending := '_' || concat_ws('_', part.suffix, nullif(attempt, 1));
			WHILE octet_length(stem || ending) > 63 LOOP
				stem := left(stem, -1);
			END LOOP;
			created := format('%s.%I', model.relnamespace::regnamespace, stem || ending);
			EXIT WHEN to_regclass(created) IS NULL AND to_regtype(created) IS NULL;
			attempt := attempt + 1;
		END LOOP;

		-- CREATE TABLE ... PARTITION OF would lock the parent against its readers, and
		-- hold up every insert while it waited for one.  Attaching does not.
		bounds := format('FOR VALUES FROM (%L) TO (%s)', lower(part.ids), coalesce(quote_literal(upper(part.ids)), 'MAXVALUE'));
		statements := ARRAY[
			concat_ws(' ', 'CREATE TABLE', created, '(LIKE', parent,
				'INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)',
				(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = model.relam),
				(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = model.reltablespace)),
			format('ALTER TABLE %s ATTACH PARTITION %s %s', parent, created, bounds),
			format('ALTER TABLE %s OWNER TO %s', created, model.relowner::regrole)];
		BEGIN
			PERFORM set_config('search_path', callers_path, true);
			FOREACH statement IN ARRAY statements LOOP
				EXECUTE statement;
			END LOOP;
			PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
		EXCEPTION
			WHEN check_violation THEN
				RAISE check_violation USING
					MESSAGE = format('default partition of %s already has rows for the %s from %s to %s',
						parent, part.unit, part.since, part.until),
					DETAIL = format('They belong in a partition %s.', bounds),
					HINT = 'In one transaction: detach the default partition, repeat this call, move those rows into the table, and attach it again.';
		END;
		RETURN NEXT created::regclass;
	END LOOP;
	PERFORM set_config('search_path', callers_path, true);
END
$$;

COMMENT ON FUNCTION snowflake_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout)
	IS 'create the missing calendar partitions of a table that is partitioned by id';
