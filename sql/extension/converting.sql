-- Converting.  The parts are in convert/; see run_steps.sql for the path.

-- Constants go through text, which under other styles would not read back the same.
CREATE OR REPLACE FUNCTION snowflake_internal_convert(tbls regclass[], cols name[], layout snowflake_layout,
	dry_run boolean, path text) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
AS $$
DECLARE
	keys pg_attribute[];		-- the columns to convert
	new_keys pg_attribute[];	-- those of them that do not generate yet
	narrow pg_attribute[];		-- the columns to widen
	views regclass[];			-- the views to create again, in that order
	label text;
	obstacles text;
	ways_out text;
	steps text[];
BEGIN
	SELECT array_agg(key), array_agg(key) FILTER (WHERE NOT generates), min(k.layout::text) INTO keys, new_keys, layout
	FROM unnest(tbls, cols) given (tbl, col), @extschema@.snowflake_internal_key(tbl, col, snowflake_internal_convert.layout, dry_run) k;
	IF keys IS NULL THEN
		RETURN;
	END IF;
	new_keys := coalesce(new_keys, '{}');
	narrow := @extschema@.snowflake_internal_narrow(keys);
	views := @extschema@.snowflake_internal_views(narrow);

	SELECT string_agg(replace(fact, 'rule _RETURN on ', ''), E'\n' ORDER BY fact COLLATE "C"),
		string_agg(DISTINCT way_out COLLATE "C", E'\n')
	INTO obstacles, ways_out
	FROM (SELECT * FROM @extschema@.snowflake_internal_obstacles(@extschema@.snowflake_internal_family(new_keys), narrow, views)
		UNION SELECT * FROM @extschema@.snowflake_internal_view_obstacles(views)
		UNION SELECT * FROM @extschema@.snowflake_internal_try_views(narrow, views)) obstacle;
	IF obstacles IS NOT NULL THEN
		label := CASE cardinality(tbls) WHEN 1 THEN format('column %s.%I', tbls[1], cols[1])
			ELSE format('the keys of %s tables', cardinality(tbls)) END;
		RAISE feature_not_supported USING MESSAGE = 'cannot convert ' || label, DETAIL = obstacles, HINT = ways_out;
	END IF;

	PERFORM @extschema@.snowflake_internal_check_ids(new_keys, layout, dry_run);
	PERFORM @extschema@.snowflake_internal_warn(new_keys, narrow);
	IF NOT dry_run THEN
		PERFORM @extschema@.snowflake_internal_hold_views(views, path);
	END IF;
	steps := @extschema@.snowflake_internal_steps(new_keys, narrow, views, layout);

	IF NOT dry_run THEN
		PERFORM @extschema@.snowflake_internal_run_with_views(steps, views, path);
	END IF;
	RETURN QUERY SELECT unnest(steps);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(ARRAY[tbl], ARRAY[col], layout, dry_run,
		pg_catalog.current_setting('search_path'));
END;

CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace,
	layout snowflake_layout DEFAULT 'standard', dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(tbls, cols, layout, dry_run, pg_catalog.current_setting('search_path'))
	FROM snowflake_internal_serial_keys(schema, layout);
END;

COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, text)
	IS 'internal: check, list and run a conversion';
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout, boolean)
	IS 'move a column to snowflake ids, keeping those it has, and list the statements';
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, snowflake_layout, boolean)
	IS 'convert every serial or identity primary key of a schema, and list the statements';
