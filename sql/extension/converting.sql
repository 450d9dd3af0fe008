-- Converting.  The parts are in convert/, and run_steps.sql explains "path".

-- The settings make constants print in a form that reads back as the same value.
CREATE OR REPLACE FUNCTION snowflake_internal_convert(tbls regclass[], cols name[], wanted snowflake_layout,
	dry_run boolean, force boolean, path text) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
	SET jit = off
AS $$
DECLARE
	label text := CASE cardinality(tbls) WHEN 1 THEN format('column %s.%s', tbls[1], quote_ident(cols[1]))
		ELSE format('the keys of %s tables', cardinality(tbls)) END;
	layout @extschema@.snowflake_layout;
	keys pg_attribute[];		-- the columns to convert
	new_keys pg_attribute[];	-- those of them that do not generate yet
	narrow pg_attribute[];		-- the columns to widen
	views regclass[];			-- the views to create again, in that order
	obstacles text;
	ways_out text;
	risks text[];
	steps text[];
BEGIN
	IF num_nulls(dry_run, force) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'dry_run and force must not be null',
			HINT = 'Pass true or false, or leave them out.';
	ELSIF tbls IS NULL THEN
		RETURN;
	END IF;
	PERFORM @extschema@.snowflake_internal_check_locks(tbls, cols, label);

	SELECT array_agg(key), coalesce(array_agg(key) FILTER (WHERE NOT generates), '{}'), min(k.layout::text)
	INTO keys, new_keys, layout
	FROM unnest(tbls, cols) given (tbl, col), @extschema@.snowflake_internal_key(tbl, col, wanted, dry_run) k;
	narrow := @extschema@.snowflake_internal_narrow(keys);
	views := @extschema@.snowflake_internal_views(narrow);

	SELECT string_agg(replace(fact, 'rule _RETURN on ', ''), E'\n' ORDER BY fact COLLATE "C"),
		string_agg(DISTINCT way_out COLLATE "C", E'\n')
	INTO obstacles, ways_out
	FROM (SELECT * FROM @extschema@.snowflake_internal_obstacles(@extschema@.snowflake_internal_family(new_keys), narrow, views)
		UNION SELECT * FROM @extschema@.snowflake_internal_view_obstacles(views)
		UNION SELECT * FROM @extschema@.snowflake_internal_try_views(narrow, views)) obstacle;
	IF obstacles IS NOT NULL THEN
		RAISE feature_not_supported USING MESSAGE = 'cannot convert ' || label, DETAIL = obstacles, HINT = ways_out;
	END IF;

	risks := @extschema@.snowflake_internal_risks(new_keys, narrow, layout, wanted IS NOT NULL, dry_run);
	IF risks <> '{}' AND NOT force THEN
		RAISE feature_not_supported USING
			MESSAGE = format('cannot convert %s, because of %s %s', label, cardinality(risks),
				CASE cardinality(risks) WHEN 1 THEN 'risk' ELSE 'risks' END),
			DETAIL = array_to_string(risks, E'\n'),
			HINT = 'Remove each risk that is real. To accept those that remain, repeat the call with force => true.';
	END IF;

	IF NOT dry_run THEN
		PERFORM @extschema@.snowflake_internal_hold_views(views, path);
	END IF;
	steps := @extschema@.snowflake_internal_steps(new_keys, narrow, views, layout);
	IF NOT dry_run THEN
		PERFORM @extschema@.snowflake_internal_run_with_views(steps, views, path);
	END IF;

	IF cardinality(narrow) > 0 THEN
		RAISE NOTICE 'applications must take the widened columns as bigint' USING
			HINT = 'Change 32-bit models first, such as Django''s AutoField, or they will not find new rows. '
				'Reconnect afterwards, or prepared statements fail with "cached plan must not change result type".';
	END IF;
	RETURN QUERY SELECT '-- risk: ' || unnest(risks);
	RETURN QUERY SELECT unnest(steps);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name, layout snowflake_layout DEFAULT NULL,
	dry_run boolean DEFAULT false, force boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(ARRAY[tbl], ARRAY[col], layout, dry_run, force,
		pg_catalog.current_setting('search_path'));
END;

CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace, layout snowflake_layout DEFAULT 'standard',
	dry_run boolean DEFAULT false, force boolean DEFAULT false, exclude regclass[] DEFAULT '{}') RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(tbls, cols, layout, dry_run, force, pg_catalog.current_setting('search_path'))
	FROM snowflake_internal_serial_keys(schema, layout, exclude);
END;

COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, boolean, text)
	IS 'internal: check, list and run a conversion';
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout, boolean, boolean)
	IS 'move a column to snowflake ids, keeping those it has, and list the statements';
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, snowflake_layout, boolean, boolean, regclass[])
	IS 'convert every serial or identity primary key of a schema, and list the statements';
