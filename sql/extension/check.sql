-- snowflake_check(), and the parts of it that are in C.

CREATE OR REPLACE FUNCTION snowflake_internal_server_problems() RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE ROWS 1;
CREATE OR REPLACE FUNCTION snowflake_internal_call_problems(snowflake_layout, int) RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE ROWS 1;
CREATE OR REPLACE FUNCTION snowflake_internal_time_ahead(regclass, name) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

CREATE OR REPLACE FUNCTION snowflake_check() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
#variable_conflict use_column
BEGIN
	RETURN QUERY
		WITH col AS MATERIALIZED (
			SELECT c.*, tbl || '.' || quote_ident(col) AS name, layout::text AS layout_name, attnum, atttypid, attlen, attinhcount
			FROM @extschema@.snowflake_columns c JOIN pg_attribute ON (attrelid, attname) = (tbl, col)),
		-- What a partition merely inherits is reported for its parent.
		calls AS (
			SELECT layout_name, shard, array_agg(name) AS names FROM col
			WHERE source = 'default' AND NOT EXISTS (
				SELECT FROM pg_inherits JOIN col parent ON parent.tbl = inhparent
				WHERE inhrelid = col.tbl AND (parent.col, parent.layout_name, coalesce(parent.shard, -1))
					= (col.col, col.layout_name, coalesce(col.shard, -1)))
			GROUP BY 1, 2
			UNION ALL
			SELECT 'standard', NULL, '{server}' WHERE NOT EXISTS (SELECT FROM col WHERE source = 'default'))

		SELECT severity, 'server', problem, hint FROM @extschema@.snowflake_internal_server_problems()
		UNION
		-- A warning about a call concerns the server, whichever column makes it.
		SELECT severity, unnest(CASE severity WHEN 'error' THEN names ELSE '{server}' END), problem, hint
		FROM calls, @extschema@.snowflake_internal_call_problems(layout_name::@extschema@.snowflake_layout, shard)
		UNION
		SELECT 'warning', unnest(names), format('layout "%s" ends at %s', layout_name, expires_at),
			'Plan the move to a layout that ends later.'
		FROM calls, @extschema@.snowflake_layout_info(layout_name::@extschema@.snowflake_layout)
		WHERE expires_at BETWEEN now() AND now() + interval '2 years'
		UNION
		SELECT 'error', name, format('type %s is too narrow for ids of layout "%s"', atttypid::regtype, layout_name),
			'Run snowflake_convert() on the key, which widens the columns that refer to it.'
		FROM col WHERE attinhcount = 0
			AND CASE WHEN attlen IN (2, 4) THEN @extschema@.snowflake_max_id('infinity'::timestamptz, layout) >> (8 * attlen - 1) > 0 END
		UNION
		SELECT 'warning', name, format('the column has an id whose time is %s', ahead),
			'New ids sort before it, and can one day collide with it. Find out where it came from, and give such rows new ids.'
		FROM col, @extschema@.snowflake_internal_time_ahead(tbl, col) ahead WHERE source = 'default' AND ahead IS NOT NULL
		UNION
		SELECT * FROM @extschema@.snowflake_internal_definition_problems()
		UNION
		SELECT p.* FROM col JOIN pg_partitioned_table ON (partrelid, partattrs[0]) = (tbl, attnum),
			@extschema@.snowflake_internal_partition_problems(partrelid::regclass, layout) p
		WHERE partstrat = 'r' AND partnatts = 1 AND attlen = 8
		UNION
		SELECT * FROM @extschema@.snowflake_internal_horizon_problems()
		UNION
		SELECT * FROM @extschema@.snowflake_internal_privilege_problems()
		UNION
		SELECT * FROM @extschema@.snowflake_internal_citus_problems() WHERE to_regclass('pg_catalog.pg_dist_node') IS NOT NULL
		ORDER BY 1, 2, 3;
END
$$;

COMMENT ON FUNCTION snowflake_internal_server_problems() IS 'internal: what is wrong with the server';
COMMENT ON FUNCTION snowflake_internal_call_problems(snowflake_layout, int) IS 'internal: what is wrong with a layout and shard';
COMMENT ON FUNCTION snowflake_internal_time_ahead(regclass, name) IS 'internal: the time of an id that is ahead of the clock';
COMMENT ON FUNCTION snowflake_check() IS 'what is wrong, or soon will be; no rows if all is well';
