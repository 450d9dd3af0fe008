-- For snowflake_check(): whether every node of a Citus cluster can generate, with shards of its own.

-- What this node would do with each layout.  "shards" is its own shard and its logical ones.
CREATE OR REPLACE FUNCTION snowflake_internal_node_state(layouts text[]) RETURNS jsonb
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	SELECT jsonb_agg(jsonb_build_object('layout', layout, 'problem', problem, 'shards', (
		SELECT range_agg(int8range(split_part(span, '-', 1)::bigint, split_part(span, '-', -1)::bigint, '[]'))
		FROM string_to_table(concat_ws(',', shard_id, nullif(current_setting('snowflake.logical_shards'), '')), ',') span)))
	FROM unnest(layouts) layout, @extschema@.snowflake_status(layout::@extschema@.snowflake_layout, NULL::int)
$$;

-- The body names Citus's catalogs, so call this only where they exist.  Only the coordinator asks the other nodes.
CREATE OR REPLACE FUNCTION snowflake_internal_citus_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH asked AS MATERIALIZED (
		SELECT coalesce(array_agg(DISTINCT layout::text), '{standard}') AS layouts
		FROM @extschema@.snowflake_columns JOIN pg_dist_partition ON logicalrelid = tbl
		WHERE source = 'default' AND shard IS NULL
		HAVING citus_is_coordinator() AND NOT pg_is_in_recovery()),
	answers AS MATERIALIZED (
		SELECT 'coordinator' AS node, true AS success, @extschema@.snowflake_internal_node_state(layouts)::text AS result FROM asked
		UNION ALL
		SELECT format('worker %s:%s', nodename, nodeport), success, result
		FROM asked, run_command_on_workers(format('SELECT %s.snowflake_internal_node_state(%L::pg_catalog.text[])', '@extschema@', layouts))),
	states AS MATERIALIZED (
		SELECT node, s.* FROM answers,
			jsonb_to_recordset(CASE WHEN success THEN result::jsonb END) s (layout text, problem text, shards int8multirange))
	SELECT 'warning', node, 'the node could not be asked for its shard: ' || result,
		'Check that it is running, and that this role can connect to it from the coordinator.'
	FROM answers WHERE NOT success
	UNION
	SELECT 'error', node, problem, 'Correct it on that node. Each node needs a shard of its own.'
	FROM states WHERE problem IS NOT NULL AND node <> 'coordinator'
	UNION
	SELECT 'error', later.node, format('shard %s is also held by %s, so ids can repeat', lower(later.shards * earlier.shards), earlier.node),
		'Set snowflake.shard_source to ''citus'' on every node, and give no two nodes the same snowflake.logical_shards.'
	FROM states later JOIN states earlier USING (layout)
	WHERE earlier.node < later.node COLLATE "C" AND earlier.shards && later.shards
	UNION
	SELECT 'error', target, 'snowflake.shard_id is set for it, and Citus copies that to every node, so its sessions cannot generate',
		format('ALTER %s RESET snowflake.shard_id;', target)
	FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) setting,
		concat_ws(' IN ', CASE WHEN setrole <> 0 THEN 'ROLE ' || setrole::regrole WHEN setdatabase = 0 THEN 'ROLE ALL' END,
			'DATABASE ' || quote_ident(datname)) target
	WHERE starts_with(setting, 'snowflake.shard_id=') AND (setdatabase = 0 OR datname = current_database())
		AND current_setting('snowflake.shard_source') = 'setting'
$$;

COMMENT ON FUNCTION snowflake_internal_node_state(text[]) IS 'internal: the shards that this node would draw from';
COMMENT ON FUNCTION snowflake_internal_citus_problems() IS 'internal: what is wrong with the nodes of a Citus cluster';
