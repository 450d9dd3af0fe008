-- The ids that the keys hold already.  New ids must exceed them, or the conversion is refused.  An id
-- that is too large to count as a counter's will read as a time, which is a risk unless it is known to hold one.
--
-- The settings keep a table's policies and constraints from running when it is read.

CREATE OR REPLACE FUNCTION snowflake_internal_check_ids(keys pg_attribute[], layout snowflake_layout, layout_given boolean,
	dry_run boolean, force boolean) RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
	SET constraint_exclusion = off
AS $$
DECLARE
	decoders CONSTANT regprocedure[] := ARRAY[
		'@extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout)'::regprocedure,
		'@extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout)'::regprocedure];
	key pg_attribute;
	family pg_attribute[];
	planned record;
	lowest bigint;
	highest bigint;
	last_time timestamptz;
	is_serial boolean;
	next_id bigint;
	fitting text;
BEGIN
	FOREACH key IN ARRAY keys LOOP
		-- A conversion has made sure of this already, but any role may call this function.
		CONTINUE WHEN NOT EXISTS (SELECT FROM pg_class WHERE oid = key.attrelid AND relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE'));
		EXECUTE format('LOCK TABLE %s IN ACCESS SHARE MODE', key.attrelid::regclass);
		family := @extschema@.snowflake_internal_family(ARRAY[key]);
		object := format('column %s.%I', key.attrelid::regclass, key.attname);

		-- To plan any query on a table, the server evaluates the constant parts of its indexes, statistics and partition key.
		SELECT pg_describe_object(catalog, part, 0) AS name, role INTO planned
		FROM unnest(family), LATERAL (
				SELECT 'pg_class'::regclass, attrelid
				UNION ALL SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = attrelid AND num_nonnulls(indexprs, indpred) > 0
				UNION ALL SELECT tableoid, oid FROM pg_statistic_ext WHERE stxrelid = attrelid) parts (catalog, part),
			@extschema@.snowflake_internal_other_role(catalog, part, false) role
		WHERE role IS NOT NULL ORDER BY part LIMIT 1;
		IF FOUND THEN
			fact := format('has ids that are not checked, because reading them may run code of role %s in %s', planned.role, planned.name);
			remedy := 'Convert as a role that owns both the table and that code. A real run that is forced does read the ids, as any query would.';
			RETURN NEXT;
			CONTINUE WHEN dry_run OR NOT force;
		END IF;
		EXECUTE format('SELECT min(%1$I)::bigint, max(%1$I)::bigint FROM %2$s', key.attname, key.attrelid::regclass) INTO lowest, highest;

		-- Drawing an id also proves that inserts will work.  A dry run assumes the highest id that could be drawn.
		IF NOT dry_run THEN
			next_id := @extschema@.snowflake_nextval(layout, NULL::int);
		ELSIF next_id IS NULL OR highest >= next_id THEN
			SELECT @extschema@.snowflake_max_id(clock_timestamp() + coalesce(drift, '0') + tick, layout) INTO next_id
			FROM @extschema@.snowflake_status(layout, NULL::int), @extschema@.snowflake_layout_info(layout);
		END IF;
		IF highest >= next_id THEN
			SELECT string_agg(preset::text, ', ') INTO fitting FROM @extschema@.snowflake_internal_presets() preset
			WHERE @extschema@.snowflake_max_id(clock_timestamp(), preset) >= highest;
			RAISE numeric_value_out_of_range USING
				MESSAGE = format('%s has id %s, above what layout "%s" would issue now', object, highest, layout),
				DETAIL = 'New ids would sort before it, and could one day collide with it.',
				HINT = coalesce('These presets would fit: ' || fitting || '.',
					'No preset would fit. Use a custom layout with an earlier epoch, or renumber the highest rows.');
		END IF;

		IF lowest < 0 THEN
			RAISE NOTICE '% has id %, which holds no time', object, lowest USING
				HINT = 'The row keeps its id. Use snowflake_timestamp_or_null() on this column, or leave such rows out with a lower bound.';
		END IF;

		-- Widening would evaluate such an object again and fail, and so would an update of an old row.
		IF lowest IS NOT NULL AND @extschema@.snowflake_timestamp_or_null(lowest, layout) IS NULL THEN
			RETURN QUERY
				SELECT DISTINCT regexp_replace(pg_describe_object(classid, objid, 0), '^(rule _RETURN on|default value for) ', ''),
					format('calls %s(), which raises an error for the ids that hold no time', proname), 'Use snowflake_timestamp_or_null() there.'
				FROM unnest(family) JOIN pg_depend col ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum)
					JOIN pg_depend call USING (classid, objid) JOIN pg_proc p ON (p.tableoid, p.oid) = (call.refclassid, call.refobjid)
				WHERE p.oid = ANY (decoders) AND CASE classid
					WHEN 'pg_class'::regclass THEN (SELECT indpred IS NULL AND NOT relispartition FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE i.oid = objid)
					WHEN 'pg_rewrite'::regclass THEN (SELECT relkind = 'm' FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE r.oid = objid)
					WHEN 'pg_constraint'::regclass THEN (SELECT conislocal FROM pg_constraint WHERE oid = objid)
					ELSE classid = 'pg_attrdef'::regclass AND attinhcount = 0 END;
		END IF;

		last_time := @extschema@.snowflake_timestamp_or_null(highest, layout);
		CONTINUE WHEN last_time IS NULL;
		fact := format('has ids that will read as times, up to %s in layout "%s"', last_time, layout);
		is_serial := EXISTS (SELECT FROM @extschema@.snowflake_internal_serial(key.attrelid, key.attnum));

		-- On the way here a Citus table may have become local, and its identity may have been dropped.  So go by the ids.
		IF to_regclass('pg_catalog.pg_dist_node') IS NOT NULL AND highest >> 48 > 0
			AND (is_serial OR @extschema@.snowflake_timestamp_or_null(highest % (1::bigint << 48), layout) IS NULL)
		THEN
			remedy := format('Citus starts each worker''s counter at a multiple of 2^48, so these rows will look old however recent they are, '
				'and a retention job would delete them without an error. Limit every query by time to %I > %s.', key.attname, highest);
			RETURN NEXT;
		ELSIF is_serial THEN
			remedy := 'They came from a sequence, so never select or drop those rows by the time in their ids.';
			RETURN NEXT;
		ELSIF NOT layout_given AND NOT EXISTS (SELECT FROM @extschema@.snowflake_columns(key.attrelid::regclass, key.attname)) THEN
			remedy := 'Pass the layout of the generator that made them.';
			RETURN NEXT;
		END IF;
	END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_presets() RETURNS SETOF snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean, boolean, boolean)
	IS 'internal: judge the existing ids of columns that are to be converted';
COMMENT ON FUNCTION snowflake_internal_presets() IS 'internal: the presets';
