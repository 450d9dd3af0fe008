-- Converting.  The parts are in convert/.
--
-- Any role may call any of our functions, so none of them runs SQL text that it is given.  The
-- internal ones only write statements, and the function that decided on them runs them.
--
-- Our own code runs under a fixed search path, so that it calls no look-alike of a built-in function,
-- and so that it writes every name with its schema.  But DDL fires users' event triggers, which may rely
-- on the caller's path.  A function that runs DDL therefore has no SET clause for the path, which would hide
-- the caller's.  It changes the path by hand, and spells out pg_catalog wherever the caller's path holds.
--
-- Our functions call each other with arguments of the exact types.  Otherwise a role that
-- may create in the extension's schema could plant a function that fits better.

-- The settings make constants print in a form that reads back as the same value.
CREATE OR REPLACE FUNCTION snowflake_internal_convert(tbls regclass[], cols name[], wanted snowflake_layout,
	dry_run boolean, force boolean) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
	SET jit = off
AS $$
DECLARE
	callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
	label pg_catalog.text;
	layout @extschema@.snowflake_layout;
	keys pg_catalog.pg_attribute[];		-- the columns to convert
	new_keys pg_catalog.pg_attribute[];	-- those of them that do not generate yet
	narrow pg_catalog.pg_attribute[];	-- the columns to widen
	views pg_catalog.regclass[];		-- the views to create again, in that order
	view_names pg_catalog.text[];
	operators pg_catalog.record;
	obstacles pg_catalog.text;
	ways_out pg_catalog.text;
	risks pg_catalog.text[];
	steps pg_catalog.text[];
	step pg_catalog.text;
BEGIN
	PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
	IF num_nulls(dry_run, force) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'dry_run and force must not be null',
			HINT = 'Pass true or false, or leave them out.';
	ELSIF coalesce(tbls, '{}') = '{}' THEN
		RAISE NOTICE 'nothing to convert' USING DETAIL = 'No table has a primary key that only draws from a sequence.',
			HINT = 'To convert any other column, name it in snowflake_convert().';
		PERFORM set_config('search_path', callers_path, true);
		RETURN;
	END IF;
	label := CASE cardinality(tbls) WHEN 1 THEN format('column %s.%s', tbls[1], quote_ident(cols[1]))
		ELSE format('the keys of %s tables', cardinality(tbls)) END;
	PERFORM @extschema@.snowflake_internal_check_locks(tbls, cols, label);

	SELECT array_agg(key), coalesce(array_agg(key) FILTER (WHERE NOT generates), '{}'), min(k.layout::text)
	INTO keys, new_keys, layout
	FROM unnest(tbls, cols) given (tbl, col), @extschema@.snowflake_internal_key(tbl, col, wanted, dry_run) k;
	narrow := ARRAY(SELECT a FROM unnest(@extschema@.snowflake_internal_id_columns(keys)) a WHERE attlen IN (2, 4));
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

	-- A name may hold a line break, which would end the comment that a forced risk becomes.
	risks := ARRAY(
		SELECT regexp_replace(format('%s %s. %s', object, min(fact COLLATE "C"), remedy), '[\n\r]', ' ', 'g') COLLATE "C"
		FROM (SELECT * FROM @extschema@.snowflake_internal_check_ids(new_keys, layout, wanted IS NOT NULL, dry_run, force)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_risks(new_keys, narrow, layout)) risk
		GROUP BY object, remedy ORDER BY 1);
	IF risks <> '{}' AND NOT force THEN
		RAISE feature_not_supported USING
			MESSAGE = format('cannot convert %s, because of %s %s', label, cardinality(risks),
				CASE cardinality(risks) WHEN 1 THEN 'risk' ELSE 'risks' END),
			DETAIL = array_to_string(risks, E'\n'),
			HINT = 'Remove each risk that is real. To accept those that remain, repeat the call with force => true. '
				'This list may be incomplete, so test the application against a converted copy.';
	END IF;

	IF NOT dry_run THEN
		steps := @extschema@.snowflake_internal_view_locks(views);
		PERFORM set_config('search_path', callers_path, true);
		FOREACH step IN ARRAY steps LOOP
			EXECUTE step;
		END LOOP;
		PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
	END IF;
	steps := @extschema@.snowflake_internal_steps(new_keys, narrow, views, layout);
	IF NOT dry_run THEN
		view_names := views;
		SELECT * INTO operators FROM @extschema@.snowflake_internal_view_operators(views, NULL::text[]);
		PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(callers_path, ''), operators.schemas), true);
		FOREACH step IN ARRAY steps LOOP
			EXECUTE step;
		END LOOP;
		PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
		PERFORM @extschema@.snowflake_internal_view_operators(view_names::regclass[], operators.uses);
	END IF;
	RETURN QUERY SELECT '-- risk: ' || unnest(risks);
	RETURN QUERY SELECT unnest(steps);

	IF cardinality(narrow) > 0 THEN
		RAISE NOTICE 'applications must take the widened columns as bigint' USING
			HINT = 'Change 32-bit models first, such as Django''s AutoField, or they will not find new rows. '
				'Reconnect afterwards, or prepared statements fail with "cached plan must not change result type".';
	END IF;
	IF steps = '{}' THEN
		RAISE NOTICE 'nothing to convert' USING DETAIL = format('Snowflake ids are already the default of %s.', label);
	ELSE
		RAISE NOTICE 'a conversion cannot see everything that may break' USING DETAIL = concat_ws(E'\n',
				'A column that holds these ids without a foreign key is not widened, and its name may not reveal it.',
				'In the application, lastval() will give the value of some other sequence.',
				'Whatever keeps the OID of a dropped sequence will fail, such as a job of pg_incremental.',
				'Old rows whose ids came from a sequence hold no time, so snowflake_timestamp() raises an error for them.',
				'A statement that keeps the recent rows and drops the rest, as with NOT EXISTS, does not count those rows as recent.'),
			HINT = 'Test the application and its scheduled jobs against a converted copy.';
	END IF;
	PERFORM set_config('search_path', callers_path, true);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name, layout snowflake_layout DEFAULT NULL,
	dry_run boolean DEFAULT false, force boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(ARRAY[tbl], ARRAY[col], layout, dry_run, force);
END;

CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace, layout snowflake_layout DEFAULT 'standard',
	dry_run boolean DEFAULT false, force boolean DEFAULT false, exclude regclass[] DEFAULT '{}') RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(tbls, cols, layout, dry_run, force)
	FROM snowflake_internal_serial_keys(schema, layout, exclude);
END;

COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, boolean)
	IS 'internal: check, list and run a conversion';
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout, boolean, boolean)
	IS 'move a column to snowflake ids, keeping those it has, and list the statements';
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, snowflake_layout, boolean, boolean, regclass[])
	IS 'convert every serial or identity primary key of a schema, and list the statements';
