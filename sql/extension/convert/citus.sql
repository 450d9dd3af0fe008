-- What Citus would refuse during a conversion.  The bodies name its catalogs, so call these only where they exist.

-- The statements that make these tables local, and those that distribute them again as they were.  Citus
-- can do either only to all the tables that foreign keys connect, and needs the referenced ones first.
CREATE OR REPLACE FUNCTION snowflake_internal_citus_detour(tbls regclass[], narrow pg_attribute[], OUT before text, OUT after text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH RECURSIVE link AS (
		SELECT DISTINCT coalesce(pg_partition_root(conrelid), conrelid) AS child, coalesce(pg_partition_root(confrelid), confrelid) AS parent
		FROM pg_constraint WHERE contype = 'f' AND conrelid <> confrelid AND conrelid IN (SELECT logicalrelid FROM pg_dist_partition)),
	connected (tbl, start) AS (
		SELECT tbl, tbl FROM unnest(tbls) given, coalesce(pg_partition_root(given), given) tbl
		UNION
		SELECT CASE tbl WHEN child THEN parent ELSE child END, start FROM connected JOIN link ON tbl IN (child, parent)),
	ancestry (tbl, ancestor) AS (
		SELECT tbl, tbl FROM connected
		UNION
		SELECT tbl, parent FROM ancestry JOIN link ON child = ancestor),
	managed AS (
		SELECT p.*, tbl, shardcount, schemaid::regnamespace AS tenant,
			CASE WHEN partkey IS NOT NULL THEN column_to_column_name(tbl, partkey) END AS key,
			(SELECT count(*) FROM ancestry a WHERE a.tbl = c.tbl) AS depth
		FROM (SELECT DISTINCT tbl FROM connected) c JOIN pg_dist_partition p ON logicalrelid = tbl
			LEFT JOIN pg_dist_colocation USING (colocationid) LEFT JOIN pg_dist_schema USING (colocationid))
	SELECT concat_ws(' ',
			(SELECT string_agg(DISTINCT format('SELECT citus_schema_undistribute(%L);', tenant), ' ') FROM managed WHERE tenant IS NOT NULL),
			(SELECT string_agg(DISTINCT format('SELECT undistribute_table(%L, cascade_via_foreign_keys => true);', first), ' ')
			FROM (SELECT min(start)::regclass FROM connected JOIN managed USING (tbl) WHERE tenant IS NULL GROUP BY tbl) groups (first))),
		-- Otherwise Citus would take in the tables that refer to a reference table, and then refuse their other keys.
		(SELECT 'BEGIN; SET LOCAL citus.enable_local_reference_table_foreign_keys = off; SET LOCAL citus.multi_shard_modify_mode = sequential; '
			|| string_agg(step, ' ' ORDER BY is_local, depth, step COLLATE "C") || ' COMMIT;' FROM (
			SELECT CASE
				WHEN tenant IS NOT NULL THEN format('SELECT citus_schema_distribute(%L);', tenant)
				WHEN repmodel = 't' THEN format('SELECT create_reference_table(%L);', tbl)
				WHEN colocationid = 0 THEN format('SELECT citus_add_local_table_to_metadata(%L, true);', tbl)
				ELSE format('SELECT create_distributed_table(%L, %L, %s);', tbl, key, coalesce(
					-- A widened distribution column no longer fits the tables that stay.
					(SELECT 'colocate_with => ' || quote_literal(min(o.logicalrelid)::regclass) FROM pg_dist_partition o
					WHERE o.colocationid = m.colocationid AND coalesce(pg_partition_root(o.logicalrelid), o.logicalrelid) NOT IN (SELECT tbl FROM managed)
						AND NOT EXISTS (SELECT FROM unnest(narrow) WHERE attrelid = tbl AND attname = key)),
					CASE WHEN key IS NULL THEN 'colocate_with => ''none''' ELSE 'shard_count => ' || shardcount END))
				END AS step, max(depth) AS depth, bool_or(colocationid = 0) AS is_local
			FROM managed m GROUP BY 1) steps)
$$;

-- Citus lets a bigint column get a new default, unless it is the distribution column.  It never lets a
-- sequence lose its owner.  It cannot pass on the dropping of an identity, so each node must do that itself.
CREATE OR REPLACE FUNCTION snowflake_internal_citus_obstacles(family pg_attribute[], narrow pg_attribute[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH changed AS (
		SELECT logicalrelid AS tbl, format('%s.%I', logicalrelid, attname) AS name, CASE
			WHEN attlen <> 8 THEN 'must be widened, in a Citus table'
			WHEN partkey IS NULL THEN NULL
			WHEN attname = column_to_column_name(logicalrelid, partkey) THEN 'is a distribution column' END AS reason
		FROM unnest(family || narrow) JOIN pg_dist_partition ON logicalrelid = attrelid),
	sequences AS (
		SELECT *, format('%s.%I', owner_table, owner_column) AS name FROM @extschema@.snowflake_internal_sequences(family)
		WHERE owner_table IS NOT NULL
			AND (owner_table IN (SELECT tbl FROM changed) OR seq IN (SELECT objid FROM pg_dist_object WHERE classid = 'pg_class'::regclass)))
	SELECT name || ' is in a Citus table, and this node is a worker', 'Convert on the coordinator.'
	FROM changed WHERE NOT citus_is_coordinator()
	UNION
	SELECT format('%s owns distributed sequence %s, which is also used by %s', name, seq, array_to_string(kept_for, ', ')),
		'Give the other users a sequence of their own first.'
	FROM sequences WHERE kept_for <> '{}'
	UNION
	SELECT name || ' is an identity column of a Citus table',
		format('Just before you convert %s by name, run: SELECT * FROM run_command_on_all_nodes(%L);', name, format('DO %L',
			format('BEGIN SET LOCAL citus.enable_ddl_propagation = off; ALTER TABLE %s ALTER %I DROP IDENTITY; END', owner_table, owner_column)))
	FROM sequences WHERE is_identity AND kept_for = '{}' AND citus_is_coordinator()
	UNION
	SELECT name || ' ' || reason, concat_ws(E'\n', 'Make the tables local, which copies their rows to the coordinator: ' || before,
		'Convert, and distribute them again: ' || after)
	FROM changed, @extschema@.snowflake_internal_citus_detour(ARRAY(SELECT tbl FROM changed WHERE reason IS NOT NULL), narrow)
	WHERE reason IS NOT NULL AND citus_is_coordinator()
$$;

COMMENT ON FUNCTION snowflake_internal_citus_detour(regclass[], pg_attribute[])
	IS 'internal: the statements that undistribute tables, and distribute them again';
COMMENT ON FUNCTION snowflake_internal_citus_obstacles(pg_attribute[], pg_attribute[])
	IS 'internal: what keeps columns of Citus tables from being converted';
