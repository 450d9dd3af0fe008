------------------------------------------------------------------------------
-- A layout that is left out
--
-- Plain SQL cannot see which column an id came from.  So a call may leave out
-- its layout only while "standard" is the one layout in the database.
------------------------------------------------------------------------------

-- The objects that spell out a layout, as a constant or through a function.
CREATE OR REPLACE FUNCTION snowflake_internal_spellers() RETURNS TABLE (classid oid, objid oid) STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = 'snowflake_layout'::regtype
	UNION ALL
	SELECT call.classid, call.objid
	FROM pg_depend result JOIN pg_proc p ON p.oid = result.objid AND p.prorettype = result.refobjid
		JOIN pg_depend call ON call.refclassid = result.classid AND call.refobjid = p.oid
	WHERE result.refclassid = 'pg_type'::regclass AND result.refobjid = 'snowflake_layout'::regtype
		AND result.classid = 'pg_proc'::regclass;
END;

-- The functions whose layout may be left out, apart from the generators.
CREATE OR REPLACE FUNCTION snowflake_internal_readers() RETURNS SETOF oid STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT oid FROM pg_proc WHERE 'snowflake_layout'::regtype = ANY (proargtypes) AND proname IN ('snowflake_timestamp',
		'snowflake_shard', 'snowflake_sequence', 'snowflake_decode', 'snowflake_min_id', 'snowflake_max_id',
		'snowflake_compose', 'snowflake_advance');
END;

-- Names the indexes, generated columns, constraints and partition keys that leave
-- out a layout.  Their tables would be unusable if such calls were refused.
CREATE OR REPLACE FUNCTION snowflake_internal_stored_calls() RETURNS text STABLE PARALLEL SAFE
	RETURN (SELECT string_agg(DISTINCT pg_describe_object(classid, objid, 0), ', ') FROM pg_depend
		WHERE refclassid = 'pg_proc'::regclass AND refobjid IN (SELECT snowflake_internal_readers())
			AND classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass)
			AND (classid, objid) NOT IN (SELECT * FROM snowflake_internal_spellers()));

-- Describes the columns whose default generates in a layout that is not spelled 'standard'.
-- A function that gives the layout is not run, since anyone may have written it.
CREATE OR REPLACE FUNCTION snowflake_internal_other_columns() RETURNS SETOF text STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT (SELECT concat('column ', attrelid::regclass, '.', quote_ident(attname), ' has the default ', pg_get_expr(d.adbin, 0))
		FROM pg_attribute WHERE attrelid = d.adrelid AND attnum = d.adnum)
	FROM snowflake_internal_spellers() s JOIN pg_attrdef d ON d.oid = s.objid
	WHERE s.classid = 'pg_attrdef'::regclass AND CASE WHEN EXISTS (
			SELECT FROM pg_depend call JOIN pg_proc p ON p.oid = call.refobjid
			WHERE call.classid = 'pg_attrdef'::regclass AND call.objid = d.oid AND call.refclassid = 'pg_proc'::regclass
				AND p.proname IN ('snowflake_nextval', 'snowflake_next_id'))
		THEN strpos(pg_get_expr(d.adbin, 0), '''standard''') = 0 END;
END;

-- Returns 'standard', or refuses.  A layout that snowflake_set_shard() has declared
-- counts.  So does a column's, whose rows may have been copied from elsewhere, unless
-- that would make other tables unusable.
body := $$
DECLARE
	declared text := (@home.snowflake_internal_settings()).layout;
	other text := (SELECT min(description) FROM @home.snowflake_internal_other_columns() description);
BEGIN
	IF declared IS NULL AND other IS NULL THEN
		RETURN 'standard';
	ELSIF declared IS NULL AND @home.snowflake_internal_stored_calls() IS NOT NULL THEN
		RETURN 'standard';
	END IF;
	RAISE invalid_parameter_value USING
		MESSAGE = concat('a snowflake function is called without a layout, but ',
			coalesce(other, concat('this database has layout "', declared, '"'))),
		HINT = concat('Write the layout of the ids as the last argument, as in snowflake_min_id(now(), ',
			quote_literal(coalesce(declared, 'js53')), ') or snowflake_timestamp(id, ''standard'').');
END
$$;
EXECUTE concat('CREATE OR REPLACE FUNCTION snowflake_internal_sole_layout() RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE',
	' SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS ', quote_literal(replace(body, '@home', home)));

-- The default of each reader's layout, which the planner folds.  A dump must restore
-- whole, so nothing is refused under the two settings with which every dump begins.
-- From PostgreSQL 17, CREATE INDEX puts its own search_path in place of the empty one.
CREATE OR REPLACE FUNCTION snowflake_internal_left_out() RETURNS text IMMUTABLE PARALLEL SAFE
	RETURN CASE WHEN current_setting('check_function_bodies') = 'off' AND current_setting('search_path') IN ('', 'pg_catalog, pg_temp')
		THEN 'standard' ELSE snowflake_internal_sole_layout() END;

