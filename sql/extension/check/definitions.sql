-- For snowflake_check(): what in the definition of a table misreads its ids, or cannot read some of them.

CREATE OR REPLACE FUNCTION snowflake_internal_has_timeless(regclass, name) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

CREATE OR REPLACE FUNCTION snowflake_internal_definition_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH ours AS (
		SELECT p.oid, proname, prosrc FROM pg_proc p
		WHERE prosupport = '@extschema@.snowflake_time_support(internal)'::regprocedure AND prorettype <> 'boolean'::regtype),
	-- The indexes, partition keys, generated columns, constraints, triggers and materialized views that call a decoder.
	-- A barrier view counts too, since its error could show a row that it hides.
	stored AS MATERIALIZED (
		SELECT DISTINCT classid, objid, proname, prosrc FROM ours JOIN pg_depend ON (refclassid, refobjid) = ('pg_proc'::regclass, ours.oid)
		WHERE classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_trigger'::regclass)
			OR classid = 'pg_rewrite'::regclass
				AND EXISTS (
					SELECT FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE r.oid = objid AND (relkind = 'm' OR (
						SELECT option_value::boolean FROM pg_options_to_table(reloptions) WHERE option_name = 'security_barrier')))),
	-- The columns that each reads.  The dependency of a partition key runs the other way.
	reading AS MATERIALIZED (
		SELECT stored.*, attrelid::regclass AS tbl, attname, layout::text, format('%s.%I', attrelid::regclass, attname) AS name,
			CASE WHEN (classid, objid) = ('pg_class'::regclass, attrelid) THEN 'the partition key of ' ELSE '' END
				|| replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', '') AS label
		FROM stored, LATERAL (
				SELECT refobjid, refobjsubid FROM pg_depend d WHERE (d.classid, d.objid, refclassid) = (stored.classid, stored.objid, 'pg_class'::regclass)
				UNION SELECT d.objid, objsubid FROM pg_depend d WHERE (d.classid, d.objid, deptype) = (stored.classid, stored.objid, 'i')) used (rel, num)
			JOIN pg_attribute ON (attrelid, attnum) = (rel, num), @extschema@.snowflake_columns(attrelid::regclass, attname))

	SELECT 'warning', name, format('%s calls %s, but the column has ids that hold no time', label, proname),
		'It raises an error whenever it reads such a row. Create it again with snowflake_timestamp_or_null.'
	FROM reading
	WHERE prosrc IN ('snowflake_timestamp', 'snowflake_decode') AND classid <> 'pg_trigger'::regclass
		AND EXISTS (
			WITH RECURSIVE part (rel) AS (SELECT tbl::oid UNION SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = rel)
			SELECT FROM part WHERE @extschema@.snowflake_internal_has_timeless(rel::regclass, attname))
	UNION
	-- An object that names a layout depends on that type, or on a function that returns it.
	SELECT 'warning', name, format('%s calls %s without a layout, but the column has layout "%s"', label, proname, layout),
		format('It reads the ids as standard. Create it again with %s(..., %L).', proname, layout)
	FROM reading r
	WHERE layout <> 'standard' AND NOT EXISTS (
		SELECT FROM pg_depend d LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
		WHERE (d.classid, d.objid) = (r.classid, r.objid)
			AND '@extschema@.snowflake_layout'::regtype::oid = CASE refclassid WHEN 'pg_type'::regclass THEN refobjid ELSE prorettype END)
	UNION
	SELECT 'warning', format('%s.%I', inhrelid::regclass, attname),
		format('the column has layout "%s", but in its parent table it has layout "%s"', own.layout, above.layout),
		'Keep one layout to a table and its children. Queries on the parent misread some of these ids.'
	FROM pg_inherits JOIN pg_attribute ON attrelid = inhrelid AND atthasdef AND attinhcount > 0,
		@extschema@.snowflake_columns(inhrelid::regclass, attname) own, @extschema@.snowflake_columns(inhparent::regclass, attname) above
	WHERE own.layout::text <> above.layout::text
$$;

COMMENT ON FUNCTION snowflake_internal_has_timeless(regclass, name) IS 'internal: whether a column has an id that holds no time';
COMMENT ON FUNCTION snowflake_internal_definition_problems() IS 'internal: what in the definitions of tables misreads ids';
