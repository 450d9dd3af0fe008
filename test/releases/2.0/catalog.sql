-- The first part of every script.

\echo Use "CREATE EXTENSION snowflake" or "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- A server that was started before the package was installed still runs the older
-- library.  That library either refuses this version, or lacks the function.
DO $$
BEGIN
	CREATE OR REPLACE FUNCTION snowflake_internal_require_library(version text) RETURNS void
		AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
	PERFORM @extschema@.snowflake_internal_require_library(pg_catalog.text '2.0');
EXCEPTION WHEN undefined_function THEN
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = 'the snowflake library that is loaded is older than version 2.0',
		HINT = 'Restart the server, and each standby before it, so that they load the new library.';
END
$$;

COMMENT ON FUNCTION snowflake_internal_require_library(text) IS 'internal: fail unless the server can run this version';

-- snowflake_id.  JSON functions quote every type that they do not know.  The
-- implicit binary cast lends it bigint's operators, indexes and partitioning.

CREATE TYPE snowflake_id;

CREATE FUNCTION snowflake_id_in(cstring) RETURNS snowflake_id
	AS 'int8in' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_out(snowflake_id) RETURNS cstring
	AS 'int8out' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_recv(internal) RETURNS snowflake_id
	AS 'int8recv' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_send(snowflake_id) RETURNS bytea
	AS 'int8send' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_id (
	INPUT = snowflake_id_in, OUTPUT = snowflake_id_out,
	RECEIVE = snowflake_id_recv, SEND = snowflake_id_send,
	LIKE = bigint, CATEGORY = 'N');

-- Casts that used bigint's functions directly would need the binary casts to
-- exist first, and pg_upgrade from PostgreSQL 15 does not keep that order.
CREATE FUNCTION snowflake_id_from_int(int) RETURNS snowflake_id
	AS 'int48' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_smallint(smallint) RETURNS snowflake_id
	AS 'int28' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_numeric(numeric) RETURNS snowflake_id
	AS 'numeric_int8' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_numeric(snowflake_id) RETURNS numeric
	AS 'int8_numeric' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_int(snowflake_id) RETURNS int
	AS 'int84' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (snowflake_id AS bigint) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (bigint AS snowflake_id) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (int AS snowflake_id) WITH FUNCTION snowflake_id_from_int(int) AS IMPLICIT;
CREATE CAST (smallint AS snowflake_id) WITH FUNCTION snowflake_id_from_smallint(smallint)
	AS IMPLICIT;
CREATE CAST (numeric AS snowflake_id) WITH FUNCTION snowflake_id_from_numeric(numeric)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS numeric) WITH FUNCTION snowflake_id_to_numeric(snowflake_id)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS int) WITH FUNCTION snowflake_id_to_int(snowflake_id) AS ASSIGNMENT;
CREATE CAST (text AS snowflake_id) WITH INOUT AS ASSIGNMENT;
CREATE CAST (varchar AS snowflake_id) WITH INOUT AS ASSIGNMENT;

COMMENT ON TYPE snowflake_id IS 'a bigint that JSON functions write as a string';
COMMENT ON FUNCTION snowflake_id_in(cstring) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_out(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_recv(internal) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_send(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_from_int(int) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_smallint(smallint) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_numeric(numeric) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_numeric(snowflake_id) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_int(snowflake_id) IS 'implementation of a cast';
COMMENT ON CAST (snowflake_id AS bigint) IS 'the same bits';
COMMENT ON CAST (bigint AS snowflake_id) IS 'the same bits';
COMMENT ON CAST (int AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (smallint AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (numeric AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (snowflake_id AS numeric) IS 'as from bigint';
COMMENT ON CAST (snowflake_id AS int) IS 'as from bigint';
COMMENT ON CAST (text AS snowflake_id) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_id) IS 'for drivers that bind strings';

-- The type snowflake_layout

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_layout (
	INPUT = snowflake_layout_in, OUTPUT = snowflake_layout_out,
	RECEIVE = snowflake_layout_recv, SEND = snowflake_layout_send,
	INTERNALLENGTH = 16, ALIGNMENT = double);

CREATE FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR = (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_eq,
	COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR <> (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_ne,
	COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);

CREATE CAST (text AS snowflake_layout) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS snowflake_layout) WITH INOUT AS IMPLICIT;

COMMENT ON TYPE snowflake_layout IS 'how time, shard and sequence are packed into an id';
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout)
	IS 'implementation of = operator';
COMMENT ON FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout)
	IS 'implementation of <> operator';
COMMENT ON OPERATOR = (snowflake_layout, snowflake_layout) IS 'equal';
COMMENT ON OPERATOR <> (snowflake_layout, snowflake_layout) IS 'not equal';
COMMENT ON CAST (text AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_layout) IS 'for drivers that bind strings';

-- The database's mark.  Anyone may dump it, and the database's owner may restore it.

CREATE SEQUENCE snowflake_mark AS bigint MINVALUE 0 START 0;
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
GRANT SELECT ON SEQUENCE snowflake_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;

-- What the definitions of other functions name, and so must come before them.

CREATE OR REPLACE FUNCTION snowflake_time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See left_out.c for why these are STABLE functions.
CREATE OR REPLACE FUNCTION snowflake_default_layout() RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_undecided_layout(snowflake_layout) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_time_support(internal) IS 'planner support for the decoders';
COMMENT ON FUNCTION snowflake_default_layout() IS 'stands for a layout that is left out';
COMMENT ON FUNCTION snowflake_internal_undecided_layout(snowflake_layout)
	IS 'internal: stands for a layout that is yet to be chosen';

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
		'On one of the two, change snowflake.shard_id or snowflake.logical_shards with ALTER SYSTEM, and reload.'
	FROM states later JOIN states earlier USING (layout)
	WHERE earlier.node < later.node COLLATE "C" AND earlier.shards && later.shards
	UNION
	SELECT 'error', target, 'snowflake.shard_id is set for it, and Citus copies that to every node, so its sessions cannot generate',
		format('ALTER %s RESET snowflake.shard_id;', target)
	FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) setting,
		concat_ws(' IN ', CASE WHEN setrole <> 0 THEN 'ROLE ' || setrole::regrole WHEN setdatabase = 0 THEN 'ROLE ALL' END,
			'DATABASE ' || quote_ident(datname)) target
	WHERE starts_with(setting, 'snowflake.shard_id=') AND (setdatabase = 0 OR datname = current_database())
$$;

COMMENT ON FUNCTION snowflake_internal_node_state(text[]) IS 'internal: the shards that this node would draw from';
COMMENT ON FUNCTION snowflake_internal_citus_problems() IS 'internal: what is wrong with the nodes of a Citus cluster';

-- For snowflake_check(): a table is about to run out of partitions if the time that they
-- still cover is less than three days, and less than its last partition spans.

CREATE OR REPLACE FUNCTION snowflake_internal_partition_problems(parent regclass, layout snowflake_layout)
	RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	has_default boolean := (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent);
	id_now bigint;
	three_days bigint;
	ahead int8range;	-- the covered ids from now on
	span numeric;
	last_end bigint;
BEGIN
	-- A member of a RANGE parent may cover a span that is long past, and then needs no new partitions.
	IF EXISTS (SELECT FROM pg_partition_ancestors(parent) JOIN pg_partitioned_table ON partrelid = relid
		WHERE relid <> parent AND partstrat = 'r')
	THEN
		RETURN;
	END IF;

	id_now := @extschema@.snowflake_min_id(now(), layout);
	three_days := @extschema@.snowflake_min_id(now() + interval '72 hours', layout) - id_now;
	WITH bounds AS (SELECT * FROM @extschema@.snowflake_internal_partition_bounds(parent))
	SELECT run, (SELECT high::numeric - low FROM bounds WHERE high = upper(run)), (SELECT max(high) FROM bounds)
	INTO ahead, span, last_end
	FROM (SELECT) one LEFT JOIN unnest((SELECT range_agg(int8range(low, high)) FROM bounds)) run ON run @> id_now;

	-- A member of a LIST parent, such as one partition for each year, may also be finished.  Stop reporting it three days after its end.
	IF ahead IS NULL AND last_end < id_now - three_days AND (SELECT relispartition FROM pg_class WHERE oid = parent) THEN
		RETURN;
	END IF;

	object := parent;
	hint := 'Run snowflake_create_partitions(), and see that a scheduler does.';
	IF ahead IS NULL THEN
		severity := CASE WHEN has_default THEN 'warning' ELSE 'error' END;
		problem := CASE WHEN has_default THEN 'new ids go to the default partition' ELSE 'no partition takes new ids' END;
		RETURN NEXT;
	ELSIF upper(ahead) - id_now < least(span, three_days) THEN
		severity := 'warning';
		problem := format('the partitions run out at %s', @extschema@.snowflake_timestamp(upper(ahead), layout));
		RETURN NEXT;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_partition_problems(regclass, snowflake_layout)
	IS 'internal: whether a table is about to run out of partitions';

-- For snowflake_check(): rights on the mark that GRANT ... ON ALL SEQUENCES hands out with
-- the rest.  A role can cause duplicates or an outage with them, and a sequence cannot
-- check its callers as our functions do.

CREATE OR REPLACE FUNCTION snowflake_internal_privilege_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH held AS (
		SELECT oid::regclass::text AS name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
			string_agg(privilege_type, ', ' ORDER BY privilege_type) AS rights
		FROM pg_class, aclexplode(relacl)
		WHERE relname = 'snowflake_mark' AND relnamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake')
			AND privilege_type <> 'SELECT' AND grantee NOT IN (SELECT oid FROM pg_roles WHERE rolsuper)
			AND grantee NOT IN ('pg_database_owner'::regrole, (SELECT datdba FROM pg_database WHERE datname = current_database()))
		GROUP BY 1, 2)
	SELECT 'warning', name, format('%s has %s on it', role, rights),
		format('REVOKE %s ON SEQUENCE %s FROM %s;', rights, name, role)
	FROM held
$$;

COMMENT ON FUNCTION snowflake_internal_privilege_problems() IS 'internal: rights that ordinary roles should not have';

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

-- The ids that the keys hold already.  New ids must exceed them, or the conversion is refused.  An id
-- that is too large to count as a counter's will read as a time, which is a risk unless it is known to hold one.

CREATE OR REPLACE FUNCTION snowflake_internal_check_ids(keys pg_attribute[], layout snowflake_layout, layout_given boolean,
	dry_run boolean) RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	first_timed bigint := least(1::bigint << 40,
		@extschema@.snowflake_min_id((@extschema@.snowflake_layout_info(layout)).epoch + interval '1 hour', layout));
	key pg_attribute;
	highest bigint;
	next_id bigint;
	fitting text;
BEGIN
	FOREACH key IN ARRAY keys LOOP
		object := format('column %s.%I', key.attrelid::regclass, key.attname);
		EXECUTE format('SELECT max(%I)::bigint FROM %s', key.attname, key.attrelid::regclass) INTO highest;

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

		CONTINUE WHEN highest IS NULL OR highest < first_timed;
		fact := format('has ids that will read as times, up to %s in layout "%s"', @extschema@.snowflake_timestamp(highest, layout), layout);
		IF @extschema@.snowflake_internal_is_serial(key) THEN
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

COMMENT ON FUNCTION snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean, boolean)
	IS 'internal: judge the existing ids of columns that are to be converted';
COMMENT ON FUNCTION snowflake_internal_presets() IS 'internal: the presets';

-- The columns that a conversion is asked for.

-- Whether a column draws from a sequence and does nothing more.  A dump may have lost
-- a serial's ownership of its sequence, so the default decides.
CREATE OR REPLACE FUNCTION snowflake_internal_is_serial(col pg_attribute) RETURNS boolean
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	SELECT col.attidentity <> '' OR EXISTS (
		SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
		WHERE (adrelid, adnum) = (col.attrelid, col.attnum) AND (refclassid, refobjsubid) = ('pg_class'::regclass, 0)
			AND pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', refobjid::regclass))
$$;

-- The keys that snowflake_convert_schema() takes.  A notice names the other columns that use a sequence.
CREATE OR REPLACE FUNCTION snowflake_internal_serial_keys(schema regnamespace, layout snowflake_layout, exclude regclass[],
	OUT tbls regclass[], OUT cols name[])
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	stray regclass;
	passed_over text[];
BEGIN
	IF num_nulls(schema, layout, exclude) > 0 OR EXISTS (SELECT FROM unnest(exclude) tbl WHERE tbl IS NULL) THEN
		RAISE null_value_not_allowed USING MESSAGE = 'schema, layout and the tables to exclude must not be null',
			HINT = 'Name them, as in snowflake_convert_schema(''public'', exclude => ''{countries}'').';
	END IF;

	-- The search path may have found a namesake, and then the table that was meant would be converted.
	SELECT tbl INTO stray FROM unnest(exclude) tbl
	WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relnamespace = schema AND relkind IN ('r', 'p') AND NOT relispartition);
	IF FOUND THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot exclude %s, which is not a top-level table of schema %s', stray, schema),
			HINT = 'Write each table''s name with its schema. A partition always follows its parent.';
	END IF;

	SELECT array_agg(tbl ORDER BY relname) FILTER (WHERE reason IS NULL), array_agg(attname ORDER BY relname) FILTER (WHERE reason IS NULL),
		array_agg(format('%s.%I %s', tbl, attname, reason) ORDER BY relname, attname) FILTER (WHERE reason IS NOT NULL)
	INTO tbls, cols, passed_over
	FROM (
		SELECT c.oid::regclass AS tbl, relname, attname, CASE
			WHEN EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')
				THEN 'belongs to an extension'
			WHEN (attnum = ANY (conkey)) IS NOT TRUE THEN 'is not a primary key'
			WHEN cardinality(conkey) > 1 THEN 'is part of a composite key'
			WHEN attlen NOT IN (2, 4, 8) THEN 'has type ' || format_type(atttypid, atttypmod)
			WHEN NOT @extschema@.snowflake_internal_is_serial(a) THEN 'has a default that is more than a call of nextval()' END AS reason
		FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'
		WHERE relnamespace = schema AND relkind IN ('r', 'p') AND c.oid <> ALL (exclude) AND attinhcount = 0 AND NOT attisdropped
			AND (attidentity <> '' OR atthasdef AND EXISTS (
				SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid) JOIN pg_sequence ON seqrelid = refobjid
				WHERE (adrelid, adnum) = (attrelid, attnum) AND refclassid = c.tableoid OFFSET 0))) serial;
	IF passed_over IS NOT NULL THEN
		RAISE NOTICE 'some columns keep their sequence' USING DETAIL = array_to_string(passed_over, E'\n'),
			HINT = 'To convert such a column too, name it in snowflake_convert().';
	END IF;
END
$$;

-- Checks one column, and settles its layout.  "generates" is true if its default already draws snowflake ids.
CREATE OR REPLACE FUNCTION snowflake_internal_key(tbl regclass, col name, wanted snowflake_layout, dry_run boolean)
	RETURNS TABLE (key pg_attribute, layout snowflake_layout, generates boolean)
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	label text := format('%s.%s', tbl, quote_ident(col));
	old_layout text;
BEGIN
	IF num_nulls(tbl, col) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table and column must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	ELSIF NOT dry_run THEN
		-- This lock holds off other DDL.  Readers and writers carry on until the first step.
		EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
	END IF;

	SELECT * INTO key FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
	IF NOT FOUND THEN
		RAISE undefined_column USING MESSAGE = format('table %s has no column "%s"', tbl, col),
			HINT = format('Give the name in its exact case, without double quotes: one of %s.',
				(SELECT string_agg(quote_literal(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
	END IF;

	SELECT c.layout::text, source = 'default' INTO old_layout, generates FROM @extschema@.snowflake_columns(tbl, col) c;
	generates := generates IS TRUE;
	layout := coalesce(wanted::text, old_layout, 'standard');

	IF old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF generates AND key.attlen = 8 THEN
		NULL;
	ELSIF NOT generates AND EXISTS (
		SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
			JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
		WHERE (adrelid, adnum) = (tbl, key.attnum) AND prosrc = 'snowflake_nextval')
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already draws snowflake ids, in a layout that cannot be told from its default', label),
			HINT = 'To replace that default, drop it first, and pass the layout of the existing ids.';
	ELSIF key.attinhcount > 0 THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is inherited', label),
			HINT = 'Convert the topmost parent table, which converts this one too.';
	ELSIF key.attgenerated <> '' THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is a generated column', label),
			HINT = 'Run ALTER TABLE ... DROP EXPRESSION first.';
	ELSIF NOT EXISTS (
		SELECT FROM pg_type WHERE oid = key.atttypid AND coalesce(nullif(typbasetype, 0), oid)
			= ANY (ARRAY['smallint', 'int', 'bigint', '@extschema@.snowflake_id']::regtype[]))
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('column %s has type %s, which is not an integer', label, key.atttypid::regtype),
			HINT = 'Change its type to bigint first, or add a bigint column and convert that.';
	END IF;
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_is_serial(pg_attribute) IS 'internal: whether a column is a serial or an identity';
COMMENT ON FUNCTION snowflake_internal_serial_keys(regnamespace, snowflake_layout, regclass[])
	IS 'internal: the serial and identity primary keys of a schema';
COMMENT ON FUNCTION snowflake_internal_key(regclass, name, snowflake_layout, boolean)
	IS 'internal: check a column that is to be converted';

-- A conversion holds a lock on every object that it creates, changes or drops, until it commits.  One that
-- overflowed the server's lock table would fail late, after blocking all its tables.  So count the locks first.

CREATE OR REPLACE FUNCTION snowflake_internal_locks_needed(keys pg_attribute[]) RETURNS bigint
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH narrow AS (SELECT * FROM unnest(@extschema@.snowflake_internal_narrow(keys))),
	touched (rel, rewritten) AS (
		SELECT rel, bool_or(rewritten) FROM (
			SELECT attrelid, false FROM unnest(@extschema@.snowflake_internal_family(keys))
			UNION ALL SELECT attrelid, true FROM narrow
			UNION ALL SELECT unnest(@extschema@.snowflake_internal_views(ARRAY(SELECT narrow::pg_attribute FROM narrow)))::oid, true
		) each (rel, rewritten)
		GROUP BY rel),
	-- What depends on a widened column is dropped and created again.
	rebuilt AS (
		SELECT DISTINCT classid, objid FROM narrow, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d)
	SELECT sum(locks)::bigint FROM (
		-- A rewrite makes a transient table with its types, and replaces the TOAST table and its index.
		SELECT 1 + (SELECT count(*) FROM pg_index WHERE indrelid = rel) * CASE relkind WHEN 'm' THEN 2 ELSE 1 END
			+ CASE WHEN NOT rewritten THEN 0 WHEN relkind = 'm' THEN 8 ELSE 5 END
			+ CASE WHEN rewritten AND reltoastrelid <> 0 THEN CASE relkind WHEN 'm' THEN 6 ELSE 4 END ELSE 0 END
		FROM touched JOIN pg_class ON oid = rel
		UNION ALL
		-- Each key loses a sequence, and a default in each partition.  Reading the catalogs takes some locks too.
		SELECT 100 + cardinality(keys) + cardinality(@extschema@.snowflake_internal_family(keys))
		UNION ALL
		-- A foreign key has four triggers, and is created again once for each of its ends.
		SELECT CASE contype WHEN 'f' THEN 11 WHEN 'p' THEN 2 WHEN 'u' THEN 2 ELSE 1 END
		FROM rebuilt LEFT JOIN pg_constraint c ON (c.tableoid, c.oid) = (classid, objid)) parts (locks)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_check_locks(tbls regclass[], cols name[], label text) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	needed bigint := @extschema@.snowflake_internal_locks_needed(ARRAY(
		SELECT a FROM unnest(tbls, cols) given (tbl, col) JOIN pg_attribute a ON (attrelid, attname) = (tbl, col)));
	held bigint := (SELECT count(*) FROM pg_locks WHERE NOT fastpath);
	-- The lock table has max_locks_per_transaction entries for each of these, and any transaction may use them all.
	shares bigint := (
		SELECT sum(current_setting(name)::int) FROM unnest(ARRAY[
			'max_connections', 'max_worker_processes', 'max_wal_senders', 'max_prepared_transactions',
			CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'autovacuum_worker_slots' ELSE 'autovacuum_max_workers' END]) name);
	room bigint := shares * current_setting('max_locks_per_transaction')::int - held;
BEGIN
	IF needed > room THEN
		RAISE configuration_limit_exceeded USING
			MESSAGE = format('cannot convert %s within max_locks_per_transaction = %s', label, current_setting('max_locks_per_transaction')),
			DETAIL = format('The conversion takes about %s locks, and the server has room for %s.', needed, greatest(room, 0)),
			-- The setting leaves a quarter more, for other sessions.
			HINT = format('Run ALTER SYSTEM SET max_locks_per_transaction = %s and restart, on each standby first. '
				'Or convert fewer tables in each transaction.', ceil(1.25 * (needed + held) / shares / 16) * 16);
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_locks_needed(pg_attribute[]) IS 'internal: about how many locks a conversion takes';
COMMENT ON FUNCTION snowflake_internal_check_locks(regclass[], name[], text)
	IS 'internal: refuse a conversion that would overflow the lock table';

-- What stands in the way of a conversion, each with its way out.

-- "family" is the keys that get a new default, with their inherited copies.
CREATE OR REPLACE FUNCTION snowflake_internal_obstacles(family pg_attribute[], narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH widened AS (
		SELECT attrelid, attnum, atttypid, format('%s.%I', attrelid::regclass, attname) AS name FROM unnest(narrow)),
	users AS (
		SELECT * FROM widened, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d),
	sequences AS (SELECT * FROM @extschema@.snowflake_internal_sequences(family)),
	-- What uses the sequences that will be dropped.
	sequence_users AS (
		SELECT seq, d.* FROM sequences, LATERAL (
			SELECT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, seq) OFFSET 0) d
		WHERE is_identity OR kept_for = '{}')
	SELECT format('%s depends on %s', pg_describe_object(classid, objid, 0), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users
	WHERE classid = ANY ('{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[])
		AND (classid, objid) NOT IN (SELECT r.tableoid, r.oid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v)
	UNION
	SELECT format('generated %s depends on %s', pg_describe_object('pg_class'::regclass, adrelid, adnum), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid) WHERE adnum <> attnum
	UNION
	SELECT format('%s is in a partition key', name),
		'Copy the rows into a new table with a bigint partition key, and convert then.'
	FROM widened, LATERAL (
		SELECT FROM pg_depend WHERE (classid, objid, objsubid) = ('pg_class'::regclass, attrelid, attnum)
			AND refclassid = classid AND deptype = 'i' OFFSET 0) d
	UNION
	-- The server builds such an index again from the parent's, and forgets what it was for.
	SELECT format('%s is in a partition''s replica identity', name),
		'In one transaction: set such a partition''s REPLICA IDENTITY to FULL, convert, and set it back.'
	FROM widened JOIN pg_index ON indrelid = attrelid AND attnum = ANY (indkey) JOIN pg_class i ON i.oid = indexrelid
	WHERE indisreplident AND relispartition
	UNION
	SELECT format('%s has domain %s', name, atttypid::regtype),
		'Change such a column to bigint, or to a domain over bigint, first.'
	FROM widened WHERE atttypid NOT IN ('smallint'::regtype, 'int'::regtype)
	UNION
	SELECT format('%s belongs to a table of type %s', name, reloftype::regtype), 'Run ALTER TABLE ... NOT OF first.'
	FROM widened JOIN pg_class c ON c.oid = attrelid WHERE reloftype <> 0
	UNION
	SELECT format('%s.%I stores rows of %s', objid::regclass, attname, typrelid::regclass),
		'Change a column that stores a table''s rows to another type first.'
	FROM widened JOIN pg_type t ON t.oid = (SELECT reltype FROM pg_class WHERE oid = attrelid), LATERAL (
		SELECT objid, attname FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
			JOIN pg_attribute a ON (a.attrelid, a.attnum) = (objid, objsubid)
		WHERE refclassid = t.tableoid AND refobjid IN (t.oid, typarray) AND relkind IN ('r', 'p', 'm') OFFSET 0) stored
	UNION
	SELECT format('%s depends on sequence %s', pg_describe_object(classid, objid, 0), seq),
		'Drop what depends on a key''s sequence, or point it at another one.'
	FROM sequence_users WHERE classid <> 'pg_attrdef'::regclass
	UNION
	SELECT * FROM @extschema@.snowflake_internal_citus_obstacles(family, narrow) WHERE to_regclass('pg_catalog.pg_dist_node') IS NOT NULL
	UNION
	SELECT format('%s belongs to role %s', oid::regclass, relowner::regrole),
		'Convert as a role that has the rights of every table''s owner.'
	FROM pg_class
	WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (
		SELECT attrelid FROM unnest(family) UNION SELECT attrelid FROM widened UNION SELECT unnest(views)::oid UNION
		SELECT seq::oid FROM sequences WHERE kept_for = '{}' AND owner_table IS NULL UNION
		SELECT adrelid FROM sequence_users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid))
$$;

-- What would not survive dropping these views and creating them again.
CREATE OR REPLACE FUNCTION snowflake_internal_view_obstacles(views regclass[]) RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH view AS (
		SELECT c.*, pg_describe_object(c.tableoid, c.oid, 0) AS name FROM unnest(views) v JOIN pg_class c ON c.oid = v),
	users AS (
		SELECT name, d.*, CASE classid
			WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
			WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
			WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid FROM pg_attrdef WHERE oid = objid)
			WHEN 'pg_class'::regclass THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = objid), objid)
			END AS part_of
		FROM view, LATERAL (VALUES ('pg_class'::regclass, view.oid), ('pg_type', reltype),
				('pg_type', (SELECT typarray FROM pg_type WHERE oid = reltype))) AS target (catalog, object),
			LATERAL (SELECT * FROM pg_depend WHERE (refclassid, refobjid) = (catalog, object) AND deptype <> 'i' OFFSET 0) d),
	fact (text) AS (
		SELECT format('%s depends on %s', pg_describe_object(classid, objid, objsubid), name)
		FROM users WHERE coalesce(part_of, 0) NOT IN (SELECT oid FROM view)
		UNION
		SELECT format('%s belongs to %s', name, pg_describe_object(refclassid, refobjid, 0))
		FROM view JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, view.oid) WHERE deptype IN ('e', 'x')
		UNION
		SELECT name || ' has a security label' FROM view
		JOIN pg_seclabel ON (classoid, objoid) = ('pg_class'::regclass, view.oid)
		UNION
		SELECT name || ' is temporary' FROM view WHERE relpersistence = 't'
		UNION
		SELECT format('%s has a privilege that role %s passed on', name, grantor::regrole)
		FROM view, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = view.oid) list (acl),
			aclexplode(acl)
		WHERE grantor <> relowner
		UNION
		SELECT format('%s is in a schema where its owner may not create it', name) FROM view
		WHERE NOT has_schema_privilege(relowner, relnamespace, 'CREATE') AND current_setting('is_superuser') = 'off')
	SELECT text, 'Drop such a view yourself, convert, and create it again.' FROM fact
$$;

COMMENT ON FUNCTION snowflake_internal_obstacles(pg_attribute[], pg_attribute[], regclass[])
	IS 'internal: what keeps columns from being converted';
COMMENT ON FUNCTION snowflake_internal_view_obstacles(regclass[])
	IS 'internal: what keeps views from being created again';

-- What a conversion reaches.  Each step from one object to the next is a look-up
-- by index, which OFFSET 0 keeps the planner from turning into a scan.  Where one
-- table has all the partitions, the planner would still scan pg_inherits for each of them.

-- The holders of the keys' ids: the keys, and the columns that refer to them down chains of
-- foreign keys.  A column has one type throughout a hierarchy, so parents and children count too.
CREATE OR REPLACE FUNCTION snowflake_internal_holders(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET enable_seqscan = off
AS $$
	WITH RECURSIVE reached (rel, num, name) AS (
		SELECT attrelid, attnum, attname FROM unnest(keys)
		UNION
		SELECT a.attrelid, a.attnum, a.attname
		FROM reached, LATERAL (
				SELECT conrelid, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, refers))
				FROM pg_depend, LATERAL (SELECT * FROM pg_constraint WHERE oid = objid OFFSET 0) c,
					unnest(confkey, conkey) AS pair (referred, refers)
				WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, num)
					AND classid = 'pg_constraint'::regclass AND (confrelid, referred) = (rel, num)
				UNION ALL SELECT inhrelid, name FROM pg_inherits WHERE inhparent = rel
				UNION ALL SELECT inhparent, name FROM pg_inherits WHERE inhrelid = rel) next (rel, name),
			LATERAL (SELECT * FROM pg_attribute WHERE (attrelid, attname) = (next.rel, next.name) OFFSET 0) a)
	SELECT ARRAY(
		SELECT a FROM reached,
			LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attnum) = (rel, num) OFFSET 0) found)
$$;

-- The holders that must be widened.
CREATE OR REPLACE FUNCTION snowflake_internal_narrow(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	SELECT ARRAY(SELECT a FROM unnest(@extschema@.snowflake_internal_holders(keys)) a WHERE attlen IN (2, 4))
$$;

-- The views that use those columns, directly or through other views.  Each comes after the
-- views that it uses.  The bound on the depth is there only to end a cycle of views.
CREATE OR REPLACE FUNCTION snowflake_internal_views(narrow pg_attribute[]) RETURNS regclass[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE used (rel, num, depth) AS (
		SELECT attrelid, attnum, 0 FROM unnest(narrow)
		UNION
		SELECT ev_class, NULL::smallint, depth + 1
		FROM used, LATERAL (
				SELECT objid FROM pg_depend
				WHERE (refclassid, refobjid, classid) = ('pg_class'::regclass, rel, 'pg_rewrite'::regclass)
					AND (refobjsubid = num) IS NOT FALSE OFFSET 0) rule,
			LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND ev_type = '1' OFFSET 0) view
		WHERE ev_class <> rel AND depth < 1000)
	SELECT ARRAY(SELECT rel::regclass FROM used WHERE depth > 0 GROUP BY rel ORDER BY max(depth), rel)
$$;

-- These columns, and their copies in partitions and children.
CREATE OR REPLACE FUNCTION snowflake_internal_family(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET enable_seqscan = off
AS $$
	WITH RECURSIVE below (rel, name) AS (
		SELECT attrelid, attname FROM unnest(keys)
		UNION
		SELECT inhrelid, name FROM below, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = rel OFFSET 0) child)
	SELECT ARRAY(
		SELECT a FROM below, LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attname) = (rel, name) OFFSET 0) found)
$$;

COMMENT ON FUNCTION snowflake_internal_holders(pg_attribute[]) IS 'internal: the columns that are known to hold the ids of some keys';
COMMENT ON FUNCTION snowflake_internal_narrow(pg_attribute[]) IS 'internal: the columns that a conversion widens';
COMMENT ON FUNCTION snowflake_internal_views(pg_attribute[]) IS 'internal: the views over some columns';
COMMENT ON FUNCTION snowflake_internal_family(pg_attribute[]) IS 'internal: columns, with their inherited copies';

-- Reading users' code for risk_code.sql.  The server keeps most function bodies as text and has no
-- parser for them that SQL can call, so all that is found here is a guess from that text.

-- The code that may handle the holders' ids, in lower case, without comments or double quotes, and with single spaces.
-- "tables" are those whose rows it gets as NEW and OLD, or as bare columns if "bare" is true.
CREATE OR REPLACE FUNCTION snowflake_internal_code(holders pg_attribute[])
	RETURNS TABLE (object text, function oid, tables oid[], bare boolean, source text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH code (catalog, oid, object, tables, bare, source) AS (
		SELECT p.tableoid, p.oid, 'function ' || p.oid::regprocedure, ARRAY(SELECT tgrelid FROM pg_trigger WHERE tgfoid = p.oid AND NOT tgisinternal),
			false, coalesce(pg_get_function_sqlbody(p.oid), prosrc)
		FROM pg_proc p JOIN pg_language l ON l.oid = prolang
		WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal') AND NOT pg_is_other_temp_schema(pronamespace)
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e')
		UNION ALL
		SELECT tableoid, oid, replace(pg_describe_object(tableoid, oid, 0), 'rule _RETURN on ', ''), ARRAY[ev_class], false, pg_get_ruledef(oid)
		FROM pg_rewrite WHERE oid IN (
			SELECT objid FROM pg_depend
			WHERE (classid, refclassid) = ('pg_rewrite'::regclass, 'pg_class'::regclass) AND refobjid IN (SELECT attrelid FROM unnest(holders)))
		UNION ALL
		SELECT tableoid, oid, pg_describe_object(tableoid, oid, 0), '{}', false, encode(tgargs, 'escape')
		FROM pg_trigger WHERE tgnargs > 0 AND tgparentid = 0
		UNION ALL
		-- The catalogs already show which defaults depend on a sequence.  Only a generated column's needs its table, and so a lock.
		SELECT d.tableoid, d.oid, format('column %s.%I', adrelid::regclass, attname), ARRAY[adrelid], attgenerated <> '',
			pg_get_expr(adbin, CASE attgenerated WHEN '' THEN 0 ELSE adrelid END)
		FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
		WHERE attinhcount = 0 AND (attgenerated = '' OR adrelid IN (SELECT attrelid FROM unnest(holders)))
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, refclassid, refobjsubid) = (d.tableoid, d.oid, 'pg_class'::regclass, 0)))
	SELECT object, CASE WHEN catalog = 'pg_proc'::regclass THEN oid END, tables, bare,
		regexp_replace(regexp_replace(replace(translate(lower(source COLLATE "default"), '"@', ''), '\000', ' '),
			$r$('[^']*')|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/$r$, '\1 ', 'g'), '\s+', ' ', 'g')
	FROM code
$$;

-- Prepares code for snowflake_internal_flows().  Each use of an id becomes @ and the name of its column, and each
-- type that is too small becomes "int".  Ids are the columns "in_row" of NEW and OLD, and any columns "in_query".
CREATE OR REPLACE FUNCTION snowflake_internal_mark_ids(source text, in_row text[], in_query text[], last_id bigint) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	widths text := (SELECT string_agg(width::text, '|') FROM generate_series(1, length(last_id::text) - 1) width);
	rule text[];
BEGIN
	FOREACH rule SLICE 1 IN ARRAY ARRAY[
		-- Drop the strings that have punctuation, and the spaces around punctuation.  Give $1 a name that is a word.
		[$r$('[^'(),;]*')|'[^']*'$r$, '\1'],
		[' ?(::|[(,;]) ?| (\))', '\1\2'],
		['\$(\d+)', 'arg_\1'],
		[format('\m((smallint|integer|int2|int4|real|float4%s)\M|(numeric|decimal|varchar|char|character|character varying)\((%s)(,\d+)?\))',
			CASE WHEN last_id > 2 ^ 53 THEN '|float|float8|double precision' END, widths), 'int '],
		[format('\m(?:new|old)\.(%s)\M', coalesce(nullif(array_to_string(in_row, '|'), ''), '@')), '@\1'],
		[format('(?<![\w.@''])(?!new\.|old\.)(?:\w+\.)*(%s)\M(?![.(])', coalesce(nullif(array_to_string(in_query, '|'), ''), '@')), '@\1'],
		-- Leave one spelling of an id, and of its cast.
		['\m(?:max|min)\((@\w+)\)|(?:(?<!\w)|(?<=select))\((@\w+)\)(?=::)', '\1\2'],
		['\mcast\((@\w+) as ([\w ]+)\)', '\1::\2'],
		-- Write each INSERT as a call whose name holds the table and the columns.
		['\minsert into ([@\w.]+)(?:\(([@\w,]+)\))? ?values\(', 'insert:\1{\2}('],
		['\minsert into ([@\w.]+)(?:\(([@\w,]+)\))? ?select ?((?:(?! from | where )[^;])*)', 'insert:\1{\2}(\3)']]
	LOOP
		source := regexp_replace(source, rule[1], rule[2], 'g');
	END LOOP;
	RETURN source;
END
$$;

-- Where marked code sends ids.  "kind" is one of:
--   call		"item" is argument number "place" of function "target"
--   insert		"item" goes to table "target", in column "name" or else in column number "place"
--   assign		an id is assigned to, or compared with, the variable or column "name"
--   cast		an id is cast to too small a type
--   return		an id is the result
-- For a call, "items" are all the arguments.
-- A recursive query multiplies the ROWS estimate, and PostgreSQL 19 allocates memory by the product.
CREATE OR REPLACE FUNCTION snowflake_internal_flows(source text)
	RETURNS TABLE (kind text, target text, name text, place int, item text, items text[])
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 10
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- An id, perhaps cast, and perhaps joined to other strings.
	id CONSTANT text := '^([^[]*\|\| ?)?@\w+(::[\w ]+)?( ?\|\|.*)?$';
BEGIN
	RETURN QUERY
		SELECT way, NULL, NULL, NULL::int, NULL, NULL::text[]
		FROM (VALUES ('cast', '@\w+(::text)?::int\M'),
			('return', '(\mreturn (next )?|(^ ?|;|\matomic |\mreturn query |\mreturn\()select |\mreturning )@\w+( from |;| ?$)')) ways (way, pattern)
		WHERE source ~ pattern;
	RETURN QUERY
		SELECT 'assign', NULL, coalesce(m[1], m[2]), NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source,
			'(\w+) ?:?= ?(?:\(select )?(?:[^;=(),]*\|\| ?)?@\w+\M(?! ?[-%/&>.])|@\w+(?: ?= ?(?:any\()?| in\()(?:\w+\.)*(\w+)\M(?![(.])', 'g') m;

	-- Take the innermost parentheses, and then put brackets in their place, without any commas.  The bound is on the nesting.
	FOR depth IN 1..20 LOOP
		RETURN QUERY
			SELECT CASE WHEN m[1] IS NULL THEN 'call' ELSE 'insert' END, replace(coalesce(m[1], m[3]), '@', ''),
				coalesce(replace((string_to_array(m[2], ','))[n], '@', ''), substring(argument, '^(\w+) ?(?:=>|:=)')),
				n::int, value, string_to_array(m[4], ',')
			FROM regexp_matches(source, '(?:insert:([@\w.]+)\{([@\w,]*)\}|(\w+))\(([^()]*)\)', 'g') m,
				string_to_table(m[4], ',') WITH ORDINALITY AS arguments (argument, n),
				btrim(regexp_replace(argument, '^\w+ ?(=>|:=)', '')) value
			WHERE value ~ id OR m[1] IS NOT NULL AND value ~ '(^|\.)\*$';
		EXIT WHEN source !~ '\([^()]*\)';
		source := regexp_replace(source, '\(([^(),]*)\)|\([^()]*\)', '[\1]', 'g');
	END LOOP;

	RETURN QUERY
		SELECT 'assign', NULL, regexp_replace(variable, '.*[.@]', ''), NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source,
				'\m(?:select|returning) ((?:(?! from | into )[^;])+)(?: from (?:(?! into )[^;])*)? into (?:strict )?([@\w.,]+)', 'g') m,
			unnest(string_to_array(m[1], ','), string_to_array(m[2], ',')) AS pairs (value, variable)
		WHERE value ~ id;

	-- What dynamic SQL selects cannot be told, so go by the name of the variable.
	RETURN QUERY
		SELECT 'assign', NULL, m[1], NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source, '\mexecute\M[^;]* into (?:strict )?@?(\w*id)\M', 'g') m;
END
$$;

COMMENT ON FUNCTION snowflake_internal_code(pg_attribute[]) IS 'internal: the functions, views, rules and defaults that may handle ids';
COMMENT ON FUNCTION snowflake_internal_mark_ids(text, text[], text[], bigint) IS 'internal: mark the ids in some code';
COMMENT ON FUNCTION snowflake_internal_flows(text) IS 'internal: where marked code sends ids';

-- What bounds the ids that a holder takes: constraints, stored expressions, partitions and hypertables.
-- These are tried with ids that this server could issue, and nothing is written.

-- How a condition fares when one column has an id and the others are null: 3 if it is true,
-- 2 if it is null, 1 if it is false and 0 if it raises an error.
CREATE OR REPLACE FUNCTION snowflake_internal_try_id(condition text, tbl regclass, col name, id bigint, OUT outcome int, OUT error text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- A field of a null row is null without a check of its domain.
	EXECUTE format('SELECT CASE (%s) WHEN true THEN 3 WHEN false THEN 1 ELSE 2 END FROM (SELECT %s OFFSET 0) trial', condition, (
		SELECT string_agg(format('%s AS %I', CASE attname WHEN col THEN '$1' ELSE format('(NULL::%s).%I', tbl, attname) END, attname), ', ')
		FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped))
	INTO outcome USING id;
EXCEPTION WHEN OTHERS THEN
	outcome := 0;
	error := SQLERRM;
END
$$;

-- The hypertables that TimescaleDB divides by one of these columns, with the span of a chunk and any function that gives "now".
CREATE OR REPLACE FUNCTION snowflake_internal_hypertables(holders pg_attribute[])
	RETURNS TABLE (rel oid, col name, span bigint, now_function text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	dimensions regclass := (SELECT to_regclass('timescaledb_information.dimensions') FROM pg_extension WHERE extname = 'timescaledb');
BEGIN
	IF dimensions IS NOT NULL THEN
		RETURN QUERY EXECUTE format($q$
			SELECT attrelid, attname, integer_interval, integer_now_func::text
			FROM unnest($1) JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
				JOIN %s ON (hypertable_schema, hypertable_name, column_name) = (nspname, relname, attname)$q$, dimensions)
		USING holders;
	END IF;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_bound_risks(keys pg_attribute[], holders pg_attribute[], layout snowflake_layout)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	-- The two ids differ in their lowest bit, and in their age.
	WITH new AS MATERIALIZED (
		SELECT @extschema@.snowflake_compose(moment, shard, 0, layout) AS id,
			@extschema@.snowflake_compose(least(moment + interval '1 year', expires_at - tick), shard, 1, layout) AS later_id,
			@extschema@.snowflake_min_id(epoch + interval '24 hours', layout) AS ids_a_day
		FROM @extschema@.snowflake_layout_info(layout), @extschema@.snowflake_status(layout, NULL::int),
			LATERAL (SELECT least(greatest(now(), epoch), expires_at - tick), CASE WHEN ready THEN shard_id ELSE 0 END) given (moment, shard)),
	hypertable AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_hypertables(holders)),
	ranged AS MATERIALIZED (
		SELECT partrelid::regclass AS rel, attname, partdefid, partnatts = 1 AND partattrs[0] <> 0 AND opcintype = 'bigint'::regtype AS plain
		FROM unnest(holders) JOIN pg_partitioned_table ON partrelid = attrelid JOIN pg_opclass o ON o.oid = partclass[0]
		WHERE partstrat = 'r' AND partattrs[0] IN (attnum, 0) AND EXISTS (
			SELECT FROM pg_depend WHERE (classid, objid, objsubid, deptype) = ('pg_class'::regclass, attrelid, attnum, 'i'))),
	bounds AS MATERIALIZED (
		SELECT rel, b.* FROM (SELECT rel FROM ranged WHERE plain OFFSET 0) r, @extschema@.snowflake_internal_partition_bounds(rel) b),
	-- Old partitions and chunks get no new ids, so their own limits do not matter.
	live AS MATERIALIZED (
		SELECT h.*, relowner FROM unnest(holders) h JOIN pg_class c ON c.oid = attrelid
		WHERE NOT EXISTS (SELECT FROM pg_partition_ancestors(attrelid) JOIN bounds ON partition = relid, new WHERE high <= id)
			AND attrelid NOT IN (SELECT inhrelid FROM pg_inherits JOIN hypertable ON rel = inhparent)),
	users AS MATERIALIZED (
		SELECT DISTINCT attrelid, attnum, attname, relowner, classid, objid FROM live, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d),
	-- "alone" says that the condition reads no other column, so that its outcome is certain.
	test (rel, col, owner, object, condition, alone) AS MATERIALIZED (
		SELECT attrelid, attname, relowner, pg_describe_object(classid, objid, 0), pg_get_expr(conbin, conrelid), cardinality(conkey) = 1
		FROM users JOIN pg_constraint c ON (c.tableoid, c.oid) = (classid, objid) WHERE contype = 'c' AND conislocal
		UNION ALL
		SELECT attrelid, attname, relowner, pg_describe_object(classid, objid, 0), pg_get_expr(prqual, prrelid), false
		FROM users JOIN pg_publication_rel p ON (p.tableoid, p.oid) = (classid, objid) WHERE prqual IS NOT NULL
		UNION ALL
		SELECT attrelid, attname, users.relowner, pg_describe_object(classid, objid, 0),
			format('num_nulls(%s) >= 0', pg_get_expr(indexprs, indrelid)), false
		FROM users JOIN pg_class i ON (i.tableoid, i.oid) = (classid, objid) JOIN pg_index ON indexrelid = i.oid
		WHERE indexprs IS NOT NULL AND NOT relispartition
		UNION ALL
		-- A cast cuts a string short where storing it would fail, so compare the lengths.
		SELECT u.attrelid, u.attname, relowner, format('column %s.%I', adrelid::regclass, g.attname),
			format('length((%1$s)::%2$s::text) >= CASE WHEN %3$L THEN length((%1$s)::text) ELSE 0 END',
				pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod), atttypid IN ('varchar'::regtype, 'bpchar'::regtype)), false
		FROM users u JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid) JOIN pg_attribute g ON (g.attrelid, g.attnum) = (adrelid, adnum)
		WHERE adnum <> u.attnum AND attinhcount = 0
		UNION ALL
		SELECT attrelid, attname, relowner, 'domain ' || atttypid::regtype, format('%I::%s IS NOT NULL', attname, atttypid::regtype), true
		FROM live JOIN pg_type t ON t.oid = atttypid WHERE typtype = 'd'),
	-- A condition runs with the caller's rights, so that of a role that owns none of the keys is not run.
	judged AS MATERIALIZED (
		SELECT *, owner IN (
			SELECT relowner FROM unnest(keys) JOIN pg_class c ON c.oid = attrelid
			UNION SELECT oid FROM pg_roles WHERE rolsuper OR rolname = current_user) AS trusted
		FROM test)

	SELECT object, coalesce('fails for a new id: ' || tried.error, 'does not accept a new id'), 'Change or drop it.'
	FROM (SELECT * FROM judged WHERE trusted OFFSET 0) t, new, unnest(ARRAY[id, later_id]) new_id,
		@extschema@.snowflake_internal_try_id(condition, rel::regclass, col, 1::bigint) old,
		@extschema@.snowflake_internal_try_id(condition, rel::regclass, col, new_id) tried
	WHERE tried.outcome < old.outcome OR alone AND tried.outcome < 2
	UNION ALL
	SELECT object, format('was not tried with a new id, because it is on a table of role %s', owner::regrole), 'Make sure that it accepts one.'
	FROM judged WHERE NOT trusted
	UNION ALL
	SELECT 'table ' || rel, CASE WHEN NOT plain THEN 'may have no partition for new ids'
			WHEN partdefid <> 0 THEN 'has only its default partition for new ids' ELSE 'has no partition for new ids' END,
		CASE WHEN plain THEN format('Run SELECT %s.snowflake_create_partitions(%L, ''1 day'', now(), now() + ''7 days'', %L); and schedule it.',
				'@extschema@', rel, layout)
			ELSE format('Create partitions for the values of %I from %s on.', attname, id) END
	FROM ranged r, new
	WHERE rel IN (SELECT attrelid FROM live) AND rel IN (SELECT inhparent FROM pg_inherits WHERE inhrelid <> partdefid)
		AND NOT EXISTS (SELECT FROM bounds b WHERE b.rel = r.rel AND int8range(low, high) @> id)
	UNION ALL
	SELECT 'hypertable ' || rel::regclass, format('has chunks of %s ids, so nearly each new row would get its own', span),
		format('With %I as a bigint, run SELECT set_chunk_time_interval(%L, %s); for a day in each.', col, rel::regclass, ids_a_day)
	FROM hypertable, new WHERE span < ids_a_day / 24
	UNION ALL
	SELECT 'hypertable ' || rel::regclass,
		format('has policies that may go by %s(), to which the first new id makes every row look old', now_function),
		'Remove its retention policy first.'
	FROM hypertable WHERE now_function IS NOT NULL
$$;

COMMENT ON FUNCTION snowflake_internal_try_id(text, regclass, name, bigint) IS 'internal: try a condition on an id';
COMMENT ON FUNCTION snowflake_internal_hypertables(pg_attribute[]) IS 'internal: the hypertables that are divided by some columns';
COMMENT ON FUNCTION snowflake_internal_bound_risks(pg_attribute[], pg_attribute[], snowflake_layout)
	IS 'internal: the constraints and partitions that would not take new ids';

-- Functions, views, rules and defaults that rely on the old sequences, or on small ids.  See read_code.sql.

CREATE OR REPLACE FUNCTION snowflake_internal_code_risks(keys pg_attribute[], holders pg_attribute[], last_id bigint)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE code AS MATERIALIZED (
		SELECT *, row_number() OVER () AS n FROM @extschema@.snowflake_internal_code(holders) WHERE cardinality(keys) > 0),
	sequences AS MATERIALIZED (SELECT seq FROM @extschema@.snowflake_internal_sequences(@extschema@.snowflake_internal_family(keys))),
	relation AS MATERIALIZED (
		SELECT oid AS rel, relkind, lower(relname) COLLATE "default" AS name, relnamespace
		FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'S')),
	-- The tables and sequences that each piece of code names.  A name may have several words, so join on its first.
	named AS MATERIALIZED (
		SELECT n, rel FROM code, LATERAL (SELECT regexp_split_to_table(source, '\W+') UNION SELECT '') words (word)
			JOIN relation ON substring(name, '^\w*') = word
		WHERE strpos(source, name) > 0),
	id_column AS MATERIALIZED (SELECT attrelid AS rel, lower(attname) COLLATE "default" AS name FROM unnest(holders) WHERE attname ~ '^\w+$'),
	reach AS MATERIALIZED (
		SELECT n, rel, bool_or(in_row) AS in_row, bool_or(in_query) AS in_query
		FROM (SELECT n, unnest(tables), true, bare FROM code UNION ALL SELECT n, rel, false, true FROM named) each (n, rel, in_row, in_query)
		GROUP BY n, rel),
	ids AS MATERIALIZED (
		SELECT n, array_agg(DISTINCT name) AS names, coalesce(array_agg(DISTINCT name) FILTER (WHERE in_row), '{}') AS in_row,
			coalesce(array_agg(DISTINCT name) FILTER (WHERE in_query), '{}') AS in_query
		FROM reach JOIN id_column USING (rel) GROUP BY n),
	-- The arguments of functions, by name and by number, and their declared variables.
	variable (n, function_name, place, name, label, small) AS MATERIALIZED (
		SELECT n, lower(proname) COLLATE "default", place, unnest(ARRAY[lower(name) COLLATE "default", 'arg_' || place]),
			coalesce(nullif(name, ''), '$' || place) COLLATE "default", (@extschema@.snowflake_internal_capacity(type, -1) <= last_id) IS TRUE
		FROM code JOIN pg_proc p ON p.oid = function,
			unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames) WITH ORDINALITY arg (type, name, place)
		UNION
		SELECT n, NULL, NULL, m[1], m[1], m[2] = 'int'
		FROM code, regexp_matches(@extschema@.snowflake_internal_mark_ids(source, '{}'::text[], '{}'::text[], last_id),
			'(?:\mdeclare |;)(\w+) (?:constant )?(int|bigint|int8|numeric|text|varchar|[\w.]+%type)\M', 'g') m
		WHERE source ~ '\mdeclare '),
	-- An id that goes to a variable or an argument that can hold it is followed from there.
	followed AS (
		SELECT n, f.* FROM code JOIN ids USING (n),
			@extschema@.snowflake_internal_flows(@extschema@.snowflake_internal_mark_ids(source, in_row, in_query, last_id)) f
		UNION
		SELECT n, f.*
		FROM (SELECT DISTINCT v.n, v.name FROM followed f, LATERAL (
					SELECT n::text, name WHERE kind = 'assign'
					UNION ALL SELECT target, coalesce(name, 'arg_' || place) WHERE kind = 'call') goal (scope, name)
				JOIN (SELECT unnest(ARRAY[n::text, function_name]) AS scope, * FROM variable WHERE NOT small) found USING (scope, name)
				JOIN variable v ON (v.n, v.label) = (found.n, found.label)
				WHERE v.name ~ '^\w+$') carrier
			JOIN code USING (n),
			@extschema@.snowflake_internal_flows(@extschema@.snowflake_internal_mark_ids(source, '{}'::text[], ARRAY[name], last_id)) f),
	flow AS MATERIALIZED (SELECT followed.*, object, function, names FROM followed JOIN code USING (n) LEFT JOIN ids USING (n)),
	small_column AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_small_columns(holders, last_id) WHERE EXISTS (TABLE flow))

	-- A function that inserts only into other tables reads one of their sequences.
	SELECT object, 'calls lastval(), which will give the value of some other sequence', 'Use INSERT ... RETURNING, or snowflake_currval().'
	FROM code c WHERE source ~ '\mlastval ?\(' AND EXISTS (TABLE sequences) AND (
		n IN (SELECT n FROM named WHERE rel IN (SELECT attrelid FROM unnest(keys))) OR source !~ '\minsert into ' OR EXISTS (
			SELECT FROM regexp_matches(source, '\minsert into (?:\w+\.)?(\w*)', 'g') m WHERE m[1] NOT IN (SELECT name FROM relation)))
	UNION ALL
	SELECT object, format('names sequence %s, which will no longer supply the key', rel::regclass), 'Use snowflake_next_id() and snowflake_currval().'
	FROM code JOIN named USING (n) WHERE rel IN (SELECT seq::oid FROM sequences)
	UNION ALL
	-- A look-up is harmless if it spells out the name of another table.
	SELECT object, 'looks up the sequence of a key, which will have none', 'Use snowflake_next_id() and snowflake_currval().'
	FROM code, regexp_matches(source, $r$\mpg_get_serial_sequence ?\( ?(?:'(?:\w+\.)?(\w+)' ?(?:::text)?,)?|(?:'|%[si])_\w*seq\M$r$, 'g') m
	WHERE EXISTS (TABLE sequences) AND (m[1] IS NULL OR m[1] IN (SELECT name FROM relation JOIN unnest(keys) ON attrelid = rel))
	UNION ALL
	SELECT object, format('cuts ids short with %s()', target), format('Allow for %s digits.', length(last_id::text))
	FROM flow WHERE kind = 'call' AND place = 1 AND length(last_id::text) > CASE
		WHEN target = 'to_char' THEN length(regexp_replace(items[2], '[.d].*|[^09]', '', 'g'))
		WHEN target IN ('lpad', 'rpad', 'left', 'right') THEN coalesce(substring(items[2], '^\d{1,9}$')::int, 0)
		WHEN target IN ('substr', 'substring') THEN substring(items[3], '^\d{1,9}$')::int END
	UNION ALL
	SELECT object, 'casts an id to too small a type', 'Cast it to bigint or text.' FROM flow WHERE kind = 'cast'
	UNION ALL
	-- A call fails if no function of that name takes a large id in that place.  A user's function is named once for all its callers.
	SELECT CASE WHEN callee >= 16384 THEN 'function ' || callee::regprocedure ELSE object END,
		CASE WHEN callee >= 16384 THEN format('gets these ids from %s, in too small an argument', object)
			ELSE format('passes an id to %s, where it does not fit', callee::regprocedure) END,
		CASE WHEN callee >= 16384 THEN 'Use bigint there.' ELSE 'Call a function that takes a bigint.' END
	FROM flow, LATERAL (
		SELECT min(p.oid) AS callee FROM pg_proc p
		WHERE (proname = target::name OR p.oid >= 16384 AND lower(proname) = target::name)
			AND cardinality(items) BETWEEN pronargs - pronargdefaults AND pronargs
		HAVING bool_and(coalesce(@extschema@.snowflake_internal_capacity(
			proargtypes[coalesce(array_position(proargnames, name COLLATE "C"), place) - 1], -1) <= last_id, false))) overloads
	WHERE kind = 'call' AND item ~ '^@\w+$'
	UNION ALL
	SELECT object, format('may put these ids in %s, of too small a type', string_agg(DISTINCT label COLLATE "C", ', ')), 'Use bigint there.'
	FROM variable JOIN code USING (n) LEFT JOIN ids USING (n)
	WHERE small AND ((n, name) IN (SELECT n, name FROM flow WHERE kind = 'assign') OR name = ANY (names) AND name LIKE '%id') GROUP BY object
	UNION ALL
	SELECT object, format('may return these ids as %s', prorettype::regtype), 'Use bigint there.'
	FROM flow JOIN pg_proc p ON p.oid = function WHERE kind = 'return' AND @extschema@.snowflake_internal_capacity(prorettype, -1) <= last_id
	UNION ALL
	SELECT format('column %s.%I', rel::regclass, s.name), format('gets these ids from %s, but has type %s', object, type),
		'Change it to bigint, or give it a foreign key.'
	FROM flow f JOIN reach USING (n) JOIN small_column s USING (rel) JOIN relation r USING (rel)
	WHERE CASE
		WHEN kind = 'assign' THEN lower(s.name) = f.name::name
		WHEN kind = 'call' OR target NOT IN (r.name, lower(replace(relnamespace::regnamespace::text, '"', '')) || '.' || r.name) THEN false
		WHEN item LIKE '%*' THEN lower(s.name) = ANY (names::name[])
		WHEN f.name IS NOT NULL THEN lower(s.name) = f.name::name
		ELSE s.name = (
			SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped ORDER BY attnum OFFSET place - 1 LIMIT 1) END
$$;

COMMENT ON FUNCTION snowflake_internal_code_risks(pg_attribute[], pg_attribute[], bigint)
	IS 'internal: the code that a conversion may break';

-- Columns and arguments that are too small for the new ids, and that hold them without a foreign key, to judge by
-- their names.  "holders" are the columns that are known to hold the ids, and "last_id" is the layout's highest.

-- The first whole number that a type cannot hold exactly, or NULL.  It looks through domains and arrays.
CREATE OR REPLACE FUNCTION snowflake_internal_capacity(type oid, typmod int) RETURNS numeric
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE
		WHEN type = 'smallint'::regtype THEN 2.0 ^ 15
		WHEN type = 'int'::regtype THEN 2.0 ^ 31
		WHEN type = 'real'::regtype THEN 2.0 ^ 24
		WHEN type = 'float8'::regtype THEN 2.0 ^ 53
		WHEN type IN ('varchar'::regtype, 'bpchar'::regtype) AND typmod BETWEEN 0 AND 24 THEN 10.0 ^ (typmod - 4)
		-- The modifier holds the precision above bit 16, and the scale as a signed number of 11 bits.
		WHEN type = 'numeric'::regtype AND typmod >= 0 THEN 10.0 ^ (((typmod - 4) >> 16) - ((((typmod - 4) & 2047) # 1024) - 1024))
		ELSE (
			SELECT @extschema@.snowflake_internal_capacity(coalesce(nullif(typbasetype, 0), typelem), greatest(typmod, typtypmod))
			FROM pg_type WHERE oid = type AND (typtype = 'd' OR typcategory = 'A')) END;
END
$$;

-- The columns that are too small, and that neither a foreign key nor a sequence explains.
CREATE OR REPLACE FUNCTION snowflake_internal_small_columns(holders pg_attribute[], last_id bigint)
	RETURNS TABLE (rel oid, name name, type text, is_integer boolean)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH col AS MATERIALIZED (
		SELECT a, attrelid, attnum, attname, atttypid, atttypmod FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'c') AND relpersistence <> 't' AND attnum > 0 AND NOT attisdropped AND attinhcount = 0
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')),
	small AS MATERIALIZED (
		SELECT * FROM (SELECT DISTINCT atttypid, atttypmod FROM col) types, @extschema@.snowflake_internal_capacity(atttypid, atttypmod) capacity
		WHERE capacity <= last_id),
	unexplained AS MATERIALIZED (
		SELECT * FROM col JOIN small USING (atttypid, atttypmod)
		WHERE (attrelid, attnum) NOT IN (
			SELECT attrelid, attnum FROM unnest(holders) UNION ALL SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f'))
	SELECT attrelid, attname, format_type(atttypid, atttypmod), capacity IN (2.0 ^ 15, 2.0 ^ 31) FROM unexplained
	WHERE NOT @extschema@.snowflake_internal_is_serial(a)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_name_risks(keys pg_attribute[], holders pg_attribute[], last_id bigint)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	-- Names are compared in lower case and without underscores.  The table auth_users has the stems
	-- "authuser" and "user", of which the first is whole.
	WITH stems (stem, whole, key, referred) AS MATERIALIZED (
		SELECT DISTINCT replace(regexp_replace(name, plural, singular), '_', ''), whole AND (plural <> '$' OR name !~ '[^siu]s$'), lower(attname),
			attrelid IN (SELECT confrelid FROM pg_constraint)
		FROM unnest(keys) JOIN pg_class c ON c.oid = attrelid,
			LATERAL (VALUES (lower(relname), true), (regexp_replace(lower(relname), '.*_', ''), false)) names (name, whole),
			(VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) endings (plural, singular)
		WHERE name ~ plural),
	holder_names (name) AS (SELECT DISTINCT replace(lower(attname), '_', '') FROM unnest(holders) WHERE lower(attname) <> 'id'),
	id_names (name) AS (
		SELECT stem || replace(ending, '_', '') FROM stems, unnest(ARRAY[key, 'id']) ending
		UNION SELECT name FROM holder_names WHERE name LIKE '%id'),
	small AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_small_columns(holders, last_id) WHERE cardinality(keys) > 0),
	candidate (rel, function, name, type, is_integer) AS (
		SELECT rel, NULL::oid, name::text, type, is_integer FROM small
		UNION ALL
		SELECT NULL, p.oid, arg.name, arg.type::regtype::text, false
		FROM pg_proc p, unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames) arg (type, name)
		WHERE p.oid >= 16384 AND arg.name <> '' AND @extschema@.snowflake_internal_capacity(arg.type, -1) <= last_id
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e')),
	-- Each run of words in a name.  A name with a word such as "count" is of a measure, not of an id.
	runs AS MATERIALIZED (
		SELECT candidate.*, array_to_string(words[first:last], '') AS run, first = 1 AS leads, last = cardinality(words) AS ends,
			is_integer AND NOT words && '{age, amount, avg, cnt, code, count, day, days, display, duration, flag, flags, has, height,
				index, is, kind, len, length, level, limit, max, min, month, num, number, per, position, price, priority, qty, quantity, rank,
				rate, rating, score, size, sort, state, status, sum, total, type, version, weight, width, year}' AS may_be_id
		FROM candidate, regexp_split_to_array(lower(regexp_replace(name, '([a-z])([A-Z])', '\1_\2', 'g')), '_') words,
			generate_subscripts(words, 1) first, generate_series(first, cardinality(words)) last),
	suspect AS (
		-- As user_id, last_user_ids or userId.
		SELECT rel, function, name, type FROM runs WHERE ends AND (run IN (TABLE id_names) OR regexp_replace(run, 's$', '') IN (TABLE id_names))
		UNION
		-- As created_by, where another column of that name has a foreign key.
		SELECT rel, function, name, type FROM runs WHERE may_be_id AND leads AND ends AND run IN (TABLE holder_names)
		UNION
		-- As rev_user.  Where no foreign key refers to the table at all, also as user_latest.
		SELECT rel, function, name, type FROM runs JOIN stems ON stem = run WHERE may_be_id AND whole AND (ends OR NOT referred)
		UNION
		-- A polymorphic reference has the kind of its target beside it, and is not its table's own key.
		SELECT rel, NULL, name, type FROM small WHERE name ~* 'id$' AND EXISTS (
			SELECT FROM pg_attribute WHERE attrelid = rel
				AND (lower(attname) = lower(left(name, -2)) || 'type' OR (name, attname) = ('object_id', 'content_type_id')) OFFSET 0)
			AND NOT EXISTS (
				SELECT FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND conkey = ARRAY[attnum]
				WHERE (conrelid, contype, attname) = (rel, 'p', name) OFFSET 0)
		UNION
		-- A copy of a key's table, such as users_history, has its name and all its columns.
		SELECT rel, NULL, name, type
		FROM small JOIN pg_class copy ON copy.oid = rel JOIN unnest(keys) k ON k.attname = name JOIN pg_class original ON original.oid = k.attrelid
		WHERE strpos('_' || copy.relname || '_', '_' || original.relname || '_') > 0 AND NOT EXISTS (
			SELECT attname FROM pg_attribute WHERE attrelid = original.oid AND attnum > 0 AND NOT attisdropped
			EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = rel))
	SELECT format('column %s.%I', rel::regclass, name), format('may hold these ids, but has type %s', type),
		'Change it to bigint, or give it a foreign key.'
	FROM suspect WHERE rel IS NOT NULL
	UNION ALL
	SELECT 'function ' || function::regprocedure,
		format('may put these ids in %s, of too small a type', string_agg(name, ', ' ORDER BY name COLLATE "C")), 'Use bigint there.'
	FROM suspect WHERE function IS NOT NULL GROUP BY function
$$;

COMMENT ON FUNCTION snowflake_internal_capacity(oid, int) IS 'internal: the first number that a type cannot hold';
COMMENT ON FUNCTION snowflake_internal_small_columns(pg_attribute[], bigint) IS 'internal: the columns that are too small for ids';
COMMENT ON FUNCTION snowflake_internal_name_risks(pg_attribute[], pg_attribute[], bigint)
	IS 'internal: likely holders of ids that no foreign key reveals';

-- What may break or go wrong after a conversion.  Each finder gives an object, a fact about it and a
-- remedy, which make one line of the report.  The other finders are in risk_*.sql and ids.sql.

-- What the keys lose with their old defaults, and who could not run the new one.
CREATE OR REPLACE FUNCTION snowflake_internal_default_risks(keys pg_attribute[], layout snowflake_layout)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	SELECT format('column %s.%I', attrelid::regclass, attname), 'loses GENERATED ALWAYS, so an INSERT can give an id of its own',
		format('To allow that, run ALTER TABLE %s ALTER %I SET GENERATED BY DEFAULT;', attrelid::regclass, attname)
	FROM unnest(keys) WHERE attidentity = 'a'
	UNION ALL
	SELECT 'sequence ' || seq, format('is kept for %s%s, so whoever calls it for a key still gets small numbers', kept_for[1],
			' and ' || nullif(cardinality(kept_for) - 1, 0) || ' more'),
		'Give the other users a sequence of their own.'
	FROM @extschema@.snowflake_internal_sequences(@extschema@.snowflake_internal_family(keys)) WHERE kept_for <> '{}'
	UNION
	SELECT 'role ' || role, 'may insert, but may not run the new default', format('Run GRANT EXECUTE ON FUNCTION %s TO %s;', generator, role)
	FROM unnest(keys) k JOIN pg_class c ON c.oid = attrelid,
		LATERAL (SELECT coalesce(relacl, acldefault('r', relowner))
			UNION ALL SELECT a.attacl FROM pg_attribute a WHERE a.attrelid = c.oid) lists (acl),
		aclexplode(acl),
		LATERAL (SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END) named (role),
		format('%s.snowflake_next_id(%s)', '@extschema@', CASE WHEN layout::text <> 'standard' THEN '@extschema@.snowflake_layout' END) generator
	WHERE privilege_type = 'INSERT' AND NOT has_function_privilege(grantee, generator, 'EXECUTE')
$$;

-- Other servers keep the narrow type of a column that is widened here.
CREATE OR REPLACE FUNCTION snowflake_internal_remote_risks(narrow pg_attribute[]) RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH widened AS (
		SELECT attrelid AS rel, string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS columns FROM unnest(narrow) GROUP BY attrelid),
	published AS MATERIALIZED (SELECT pubname, relid FROM pg_publication, pg_get_publication_tables(pubname::text) WHERE cardinality(narrow) > 0)
	SELECT 'table ' || rel::regclass,
		format('is in publication %s, whose replication stops at the first new id', string_agg(quote_ident(pubname), ', ' ORDER BY pubname)),
		format('Change %s to bigint on every subscriber first.', columns)
	FROM widened JOIN published ON relid = rel GROUP BY rel, columns
	UNION ALL
	SELECT 'replication slot ' || slot_name, format('feeds a consumer of plugin %s, which may fail at the first new id', plugin),
		'Change the consumer''s copies of the widened columns to bigint first.'
	FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput' AND cardinality(narrow) > 0
	UNION ALL
	SELECT 'foreign table ' || rel::regclass, 'is widened only on this server', format('Change %s to bigint on the foreign server first.', columns)
	FROM widened JOIN pg_foreign_table ON ftrelid = rel
$$;

-- The lines of the report, in order.
CREATE OR REPLACE FUNCTION snowflake_internal_risks(keys pg_attribute[], narrow pg_attribute[], layout snowflake_layout,
	layout_given boolean, dry_run boolean) RETURNS text[]
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	holders pg_attribute[] := @extschema@.snowflake_internal_holders(keys);
	last_id bigint := @extschema@.snowflake_max_id('infinity'::timestamptz, layout);
BEGIN
	-- A name may hold a line break, which would end the comment that a forced risk becomes.
	RETURN ARRAY(
		SELECT regexp_replace(format('%s %s. %s', object, min(fact COLLATE "C"), remedy), '[\n\r]', ' ', 'g') COLLATE "C"
		FROM (SELECT * FROM @extschema@.snowflake_internal_check_ids(keys, layout, layout_given, dry_run)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_default_risks(keys, layout)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_remote_risks(narrow)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_name_risks(keys, holders, last_id)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_code_risks(keys, holders, last_id)
			UNION ALL SELECT * FROM @extschema@.snowflake_internal_bound_risks(keys, holders, layout)) risk
		GROUP BY object, remedy ORDER BY 1);
END
$$;

COMMENT ON FUNCTION snowflake_internal_default_risks(pg_attribute[], snowflake_layout) IS 'internal: the risks of replacing defaults';
COMMENT ON FUNCTION snowflake_internal_remote_risks(pg_attribute[]) IS 'internal: the risks of a conversion to other servers';
COMMENT ON FUNCTION snowflake_internal_risks(pg_attribute[], pg_attribute[], snowflake_layout, boolean, boolean)
	IS 'internal: the risks of a conversion, one a line';

-- The keys' old sequences.  "family" is the keys, with their inherited copies.

-- A sequence is kept if another column uses or owns it, or if it belongs to an extension.  Any other is
-- dropped, so that whoever still calls it fails.  "rebinding" sets the other columns' defaults again.
CREATE OR REPLACE FUNCTION snowflake_internal_sequences(family pg_attribute[])
	RETURNS TABLE (seq regclass, owner_table regclass, owner_column name, is_identity boolean, kept_for text[], rebinding text[])
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH key AS (SELECT attrelid, attnum FROM unnest(family)),
	use AS (
		SELECT link.*, attname, (rel, num) IN (TABLE key) AS of_key
		FROM (SELECT refobjid, adrelid, adnum, NULL, adbin FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				WHERE refclassid = 'pg_class'::regclass
				UNION ALL
				SELECT objid, refobjid, refobjsubid, deptype, NULL FROM pg_depend
				WHERE classid = 'pg_class'::regclass AND refclassid = classid) link (seq, rel, num, ownership, expression)
			JOIN pg_sequence ON seqrelid = seq JOIN pg_attribute ON (attrelid, attnum) = (rel, num))
	SELECT seq::regclass, (min(rel) FILTER (WHERE of_key AND ownership IS NOT NULL))::regclass,
		(min(attname) FILTER (WHERE of_key AND ownership IS NOT NULL))::name, bool_or(of_key AND ownership = 'i') IS TRUE,
		array_agg(DISTINCT format('%s.%I', rel::regclass, attname)) FILTER (WHERE NOT of_key)
			|| ARRAY(
				SELECT pg_describe_object(refclassid, refobjid, 0) FROM pg_depend
				WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'e')),
		array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', rel::regclass, attname, pg_get_expr(expression, rel))
			ORDER BY rel, attname) FILTER (WHERE NOT of_key)
	FROM use WHERE seq IN (SELECT seq FROM use WHERE of_key) GROUP BY seq
$$;

-- The steps of stage 1 come before the keys get their new defaults, and those of stage 2 after.
CREATE OR REPLACE FUNCTION snowflake_internal_sequence_steps(family pg_attribute[]) RETURNS TABLE (stage int, step text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	old record;
BEGIN
	FOR old IN
		SELECT o.*, s.*, relnamespace, relowner, relacl
		FROM @extschema@.snowflake_internal_sequences(family) o JOIN pg_sequence s ON seqrelid = seq JOIN pg_class c ON c.oid = seq
		ORDER BY seqrelid
	LOOP
		-- An identity takes its sequence with it, so the other columns get a copy of the same name.
		IF old.is_identity AND old.kept_for <> '{}' THEN
			RETURN QUERY SELECT 1, unnest(ARRAY[
				format('ALTER SEQUENCE %s RENAME TO %I', old.seq, 'snowflake_old_' || old.seqrelid) || no_rewrite,
				format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s;',
					old.seq, old.seqtypid::regtype, old.seqincrement, old.seqmin, old.seqmax, old.seqstart,
					old.seqcache, CASE WHEN old.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
				format('SELECT pg_catalog.setval(%L, last_value, is_called) FROM %s.%I;',
					old.seq, old.relnamespace::regnamespace, 'snowflake_old_' || old.seqrelid),
				format('ALTER SEQUENCE %s OWNER TO %s', old.seq, old.relowner::regrole) || no_rewrite]
				|| ARRAY(
					SELECT format('GRANT %s ON SEQUENCE %s TO %s%s;', privilege_type, old.seq,
						CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
						CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
					FROM aclexplode(old.relacl) WHERE grantee <> old.relowner)
				|| ARRAY(SELECT unnest(old.rebinding) || no_rewrite));
		END IF;

		IF old.is_identity THEN
			RETURN QUERY SELECT 1, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', old.owner_table, old.owner_column) || no_rewrite;
		ELSIF old.kept_for = '{}' THEN
			RETURN QUERY SELECT 2, format('DROP SEQUENCE %s;', old.seq);
		ELSIF old.owner_table IS NOT NULL THEN
			-- Tools must no longer take the sequence for the key's.
			RETURN QUERY SELECT 1, format('ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', old.seq);
		END IF;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_sequences(pg_attribute[]) IS 'internal: the sequences that columns use or own';
COMMENT ON FUNCTION snowflake_internal_sequence_steps(pg_attribute[])
	IS 'internal: the statements that part columns from their sequences';

-- The statements of a conversion, in order.

CREATE OR REPLACE FUNCTION snowflake_internal_steps(keys pg_attribute[], narrow pg_attribute[], views regclass[],
	layout snowflake_layout) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- An ORM that compares defaults expects the call without an argument.
	argument text := CASE WHEN layout::text <> 'standard' THEN format('%L::%s.snowflake_layout', layout, '@extschema@') END;
	parting text[];
	dropping text[];
	recreating text[] := ARRAY(
		SELECT step FROM unnest(views) WITH ORDINALITY v (view, place), @extschema@.snowflake_internal_view_steps(view) WITH ORDINALITY s
		ORDER BY stage, place, s.ordinality);
BEGIN
	SELECT array_agg(step ORDER BY ordinality) FILTER (WHERE stage = 1), array_agg(step ORDER BY ordinality) FILTER (WHERE stage = 2)
	INTO parting, dropping
	FROM @extschema@.snowflake_internal_sequence_steps(@extschema@.snowflake_internal_family(keys)) WITH ORDINALITY;

	-- The views are dropped first, starting with the outermost.  Queries lock them in that order too, and so cannot deadlock with us.
	RETURN ARRAY(
			SELECT format('DROP RULE %I ON %s;', rulename, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite ON ev_class = view
			WHERE ev_type <> '1' ORDER BY place DESC, rulename)
		|| ARRAY(
			SELECT format('DROP %sVIEW %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC)
		|| parting
		-- Each table gets one statement, so that it is rewritten once.  Partitions and children follow their parent.
		|| ARRAY(
			SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
				attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
			FROM unnest(narrow) WHERE attinhcount = 0
			GROUP BY attrelid ORDER BY attrelid NOT IN (SELECT attrelid FROM unnest(keys)), attrelid)
		|| ARRAY(
			SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.snowflake_next_id(%s); -- no rewrite; ACCESS EXCLUSIVE lock',
				attrelid::regclass, attname, '@extschema@', argument)
			FROM unnest(keys))
		|| dropping
		-- A widened column has lost its statistics.
		|| ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid IN (SELECT attrelid FROM unnest(narrow)) AND NOT relispartition AND relkind <> 'f' ORDER BY oid)
		|| recreating;
END
$$;

COMMENT ON FUNCTION snowflake_internal_steps(pg_attribute[], pg_attribute[], regclass[], snowflake_layout)
	IS 'internal: the statements of a conversion';

-- A view may stop being valid, as by passing an id to a function of an integer.
-- To learn that before any table is rewritten, create the views over empty,
-- temporary, widened copies of their tables, and roll back.  Some views fail over
-- copies that are not widened too, such as one that passes on a whole row.  Those are not reported.

CREATE OR REPLACE FUNCTION snowflake_internal_try_views(narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET client_min_messages = error
AS $$
DECLARE
	copies text[];
	widenings text[];
	openings text[];
	path text;
	tables text[];
	steps text[];
	step text;
	widen boolean;
	tried int;
	failed int;
BEGIN
	IF views = '{}' THEN
		RETURN;
	END IF;

	-- With the tables' schemas in the path, the views print their names unqualified, and so the new views find the copies.
	SELECT 'pg_catalog, ' || string_agg(DISTINCT relnamespace::regnamespace::text, ', ') INTO path
	FROM pg_class WHERE oid IN (SELECT attrelid FROM unnest(narrow) UNION SELECT unnest(views)::oid);
	SELECT array_agg(format('CREATE TEMP TABLE %I (LIKE %s INCLUDING INDEXES)', relname, tbl)),
		array_agg(format('ALTER TABLE pg_temp.%I %s', relname, changes))
	INTO copies, widenings
	FROM (SELECT attrelid::regclass AS tbl, string_agg(format('ALTER %I TYPE bigint', attname), ', ') AS changes
			FROM unnest(narrow) GROUP BY attrelid) widened
		JOIN pg_class c ON c.oid = tbl
	WHERE tbl IN (
		SELECT refobjid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v
			JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid));
	openings := ARRAY(
		SELECT format('CREATE TEMP VIEW %I AS', (SELECT relname FROM pg_class WHERE oid = v)) FROM unnest(views) v);

	FOREACH widen IN ARRAY ARRAY[true, false] LOOP
		tried := 0;
		tables := CASE WHEN widen THEN copies || widenings ELSE copies END;
		BEGIN
			-- While this path holds, we spell out the schema of every name that we use.
			PERFORM set_config('search_path', path, true);
			steps := ARRAY(
				SELECT pg_catalog.textcat(opening, pg_catalog.pg_get_viewdef(v::pg_catalog.oid))
				FROM ROWS FROM (pg_catalog.unnest(openings), pg_catalog.unnest(views)) AS pair (opening, v));
			FOREACH step IN ARRAY tables LOOP
				EXECUTE step;
			END LOOP;
			FOREACH step IN ARRAY steps LOOP
				tried := pg_catalog.int4pl(tried, 1);
				EXECUTE step;
			END LOOP;
			tried := NULL;
			RAISE 'roll back';
		EXCEPTION
			WHEN undefined_function OR ambiguous_function OR datatype_mismatch OR cannot_coerce THEN
				IF widen AND tried > 0 THEN
					failed := tried;
					fact := format('%s would no longer be valid: %s',
						pg_describe_object('pg_class'::regclass, views[tried], 0), SQLERRM);
				END IF;
			-- Any other error says nothing about the views.  For example, the server may be a standby.
			WHEN OTHERS THEN
				NULL;
		END;
		IF failed IS NULL OR (NOT widen AND tried <= failed) THEN
			RETURN;
		END IF;
	END LOOP;
	way_out := 'Make such a view, and the functions that it calls, work with bigint first.';
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_try_views(pg_attribute[], regclass[])
	IS 'internal: the first view that widened columns would break';

-- The guards that keep a view's meaning and privileges when it is created again.

-- Locks the views, so that the definitions and privileges that we then read are current.  It starts with the outermost,
-- as queries do.  It takes each lock by an ALTER that changes nothing, because LOCK TABLE refuses a materialized view.
CREATE OR REPLACE FUNCTION snowflake_internal_hold_views(views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	isolation text := current_setting('transaction_isolation');
BEGIN
	IF views <> '{}' AND isolation NOT LIKE 'read%' THEN
		RAISE invalid_transaction_state USING
			MESSAGE = format('cannot create views again in a %s transaction', isolation),
			DETAIL = 'Changes to them since the transaction began would be undone.',
			HINT = 'Convert after BEGIN ISOLATION LEVEL READ COMMITTED.';
	END IF;
	PERFORM @extschema@.snowflake_internal_run(ARRAY(
		SELECT format('ALTER TABLE %s OWNER TO %s', view, relowner::regrole)
		FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC), path);
END
$$;

-- A view's text leaves out the schema of some operators, as in JOIN ... USING, and the search
-- path then decides which operator is meant.  So add the schemas of the views' operators to
-- the path, and make sure afterwards that the new views use the same operators.
CREATE OR REPLACE FUNCTION snowflake_internal_run_with_views(steps text[], views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	names text[] := views;
	operators CONSTANT text := $q$
		SELECT coalesce(array_agg(format('%s: %s', view, o.oid::regoperator)), '{}'),
			string_agg(DISTINCT oprnamespace::regnamespace::text, ', ')
		FROM unnest($1) view JOIN pg_rewrite r ON ev_class = view::regclass, LATERAL (
				SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (r.tableoid, r.oid) OFFSET 0) d
			JOIN pg_operator o ON (o.tableoid, o.oid) = (refclassid, refobjid)$q$;
	before text[];
	after text[];
	schemas text;
BEGIN
	EXECUTE operators INTO before, schemas USING names;
	PERFORM @extschema@.snowflake_internal_run(steps, concat_ws(', ', nullif(path, ''), schemas));
	EXECUTE operators INTO after, schemas USING names;
	IF NOT (before @> after AND before <@ after) THEN
		RAISE feature_not_supported USING MESSAGE = 'cannot convert, since views would come to use other operators',
			DETAIL = (SELECT string_agg(DISTINCT use, E'\n') FROM unnest(before || after) use WHERE use <> ALL (before) OR use <> ALL (after)),
			HINT = 'Convert under the search_path that made them. Or drop such a view yourself, convert, and create it again.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_hold_views(regclass[], text) IS 'internal: lock the views that are to be created again';
COMMENT ON FUNCTION snowflake_internal_run_with_views(text[], regclass[], text)
	IS 'internal: run statements that create views again';

-- The steps that create a view again as it is now.  The steps of stage 1 create the view
-- and grant its privileges.  The steps of stage 2 may need the other views to exist.

CREATE OR REPLACE FUNCTION snowflake_internal_view_steps(view regclass) RETURNS TABLE (stage int, step text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	v pg_class := (SELECT c FROM pg_class c WHERE oid = view);
	kind text := CASE v.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END;
	-- The roles to which ALTER DEFAULT PRIVILEGES would give rights on a new view.
	presumed oid[] := ARRAY(
		SELECT grantee FROM pg_default_acl LEFT JOIN aclexplode(defaclacl) ON true
		WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
	exact boolean := v.relacl IS NOT NULL OR cardinality(presumed) > 0;
BEGIN
	RETURN QUERY VALUES
		(1, concat_ws(' ', 'CREATE', kind, view,
			(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = v.relam),
			(SELECT 'WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
			FROM (SELECT '', v.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = v.reltoastrelid)
				lists (prefix, options), pg_options_to_table(options)),
			(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = v.reltablespace),
			'AS' || rtrim(pg_get_viewdef(view), ';'), CASE v.relkind WHEN 'm' THEN 'WITH NO DATA' END) || ';'),
		(1, format('ALTER %s %s OWNER TO %s;', kind, view, v.relowner::regrole));

	RETURN QUERY
		SELECT 1, format('REVOKE ALL ON %s FROM %s;', view,
			string_agg(DISTINCT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', '))
		FROM unnest(presumed || v.relowner) role HAVING exact;
	RETURN QUERY
		SELECT 1, format('GRANT %s ON %s TO %s%s;', string_agg(privilege_type || columns, ', '), view,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM (SELECT '', coalesce(v.relacl, acldefault('r', v.relowner)) WHERE exact
				UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = view) lists (columns, acl),
			aclexplode(acl) WITH ORDINALITY
		GROUP BY columns, grantee, is_grantable ORDER BY columns, min(ordinality);

	RETURN QUERY
		SELECT 2, format('ALTER %s %s ALTER COLUMN %I SET %s;', kind, view, attname, setting)
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
			(SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)),
			'STATISTICS ' || nullif(attstattarget, -1),
			'STORAGE ' || ('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}'::jsonb ->> nullif(attstorage, typstorage)::text),
			'COMPRESSION ' || ('{"p": "pglz", "l": "lz4"}'::jsonb ->> attcompression::text),
			-- The other entries of attoptions are the server's own, and cannot be set.
			(SELECT '(' || string_agg(option, ', ') || ')' FROM unnest(attoptions) option WHERE option LIKE 'n_distinct%')]) setting
		WHERE attrelid = view AND attnum > 0 AND setting IS NOT NULL ORDER BY attnum;
	RETURN QUERY
		SELECT 2, statement || ';' FROM pg_index JOIN pg_class i ON i.oid = indexrelid, unnest(ARRAY[
			pg_get_indexdef(i.oid),
			(SELECT format('ALTER INDEX %s SET TABLESPACE %I', i.oid::regclass, spcname) FROM pg_tablespace WHERE oid = i.reltablespace),
			CASE WHEN indisclustered THEN format('ALTER %s %s CLUSTER ON %I', kind, view, i.relname) END]
			|| ARRAY(
				SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', i.oid::regclass, attnum, attstattarget)
				FROM pg_attribute WHERE attrelid = i.oid AND attstattarget >= 0)) WITH ORDINALITY AS s (statement, n)
		WHERE indrelid = view AND statement IS NOT NULL ORDER BY i.oid, n;
	RETURN QUERY SELECT 2, pg_get_triggerdef(oid) || ';' FROM pg_trigger WHERE tgrelid = view ORDER BY oid;
	RETURN QUERY SELECT 2, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = view AND ev_type <> '1' ORDER BY oid;

	RETURN QUERY
		SELECT 2, format('COMMENT ON %s %s IS %L;', CASE WHEN objsubid > 0 THEN 'COLUMN' ELSE upper(type) END, identity, description)
		FROM (SELECT v.oid, 'pg_class'::regclass::oid
				UNION ALL SELECT indexrelid, 'pg_class'::regclass FROM pg_index WHERE indrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_trigger WHERE tgrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_rewrite WHERE ev_class = view) parts (objoid, classoid)
			JOIN pg_description USING (objoid, classoid), pg_identify_object(classoid, objoid, objsubid)
		ORDER BY objoid, objsubid;

	-- A refresh runs as the owner, whoever asks for it.
	IF v.relkind = 'm' AND v.relispopulated THEN
		RETURN QUERY VALUES (2, format('REFRESH MATERIALIZED VIEW %s; -- runs its query', view)), (2, format('ANALYZE %s;', view));
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_view_steps(regclass) IS 'internal: the statements that create a view again';

-- What the functions for partitions share.

-- A partition takes the ids from "low" up to, but not including, "high".  NULL
-- stands for MINVALUE or MAXVALUE.  The default partition is left out.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_bounds(parent regclass)
	RETURNS TABLE (partition regclass, low bigint, high bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED ROWS 100;

-- Checks the table, and settles its layout.  Ids below "first_timed" lie in the
-- epoch's first day, so they are from before a conversion and have no real time.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_key(parent regclass, INOUT layout snowflake_layout,
	OUT epoch timestamptz, OUT expires_at timestamptz, OUT first_timed bigint)
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key name;
	key_layout text;
BEGIN
	SELECT attname INTO key
	FROM pg_partitioned_table JOIN pg_opclass o ON o.oid = partclass[0]
		JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
	WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND opcintype = 'bigint'::regtype;
	IF NOT FOUND THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by range on one bigint column', parent),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	END IF;

	SELECT c.layout::text INTO key_layout FROM @extschema@.snowflake_columns(parent, key) c;
	layout := coalesce(layout::text, key_layout, 'standard');
	IF key_layout <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('ids of %s have layout "%s", not "%s"', parent, key_layout, layout),
			HINT = 'Leave out the layout.';
	END IF;
	SELECT i.epoch, i.expires_at INTO epoch, expires_at FROM @extschema@.snowflake_layout_info(layout) i;
	first_timed := @extschema@.snowflake_min_id(epoch + interval '24 hours', layout);
END
$$;

COMMENT ON FUNCTION snowflake_internal_partition_bounds(regclass)
	IS 'internal: the bounds of the partitions of a table that is partitioned by id';
COMMENT ON FUNCTION snowflake_internal_partition_key(regclass, snowflake_layout)
	IS 'internal: check a table that is partitioned by id';

-- Creating partitions.  run_steps.sql explains "path".

-- CREATE TABLE ... PARTITION OF would lock the parent against its readers, and
-- hold up every insert while it waited for one.  Attaching does not.
CREATE OR REPLACE FUNCTION snowflake_internal_add_partition(parent regclass, suffix text, bounds text, path text)
	RETURNS regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	p pg_class := (SELECT c FROM pg_class c WHERE oid = parent);
	stem text := p.relname;
	ending text;
	created text;
	attempt int := 1;
BEGIN
	-- A name is taken when an hour repeats, or when long names are cut alike.
	LOOP
		ending := '_' || concat_ws('_', suffix, nullif(attempt, 1));
		WHILE octet_length(stem || ending) > 63 LOOP
			stem := left(stem, -1);
		END LOOP;
		created := format('%s.%I', p.relnamespace::regnamespace, stem || ending);
		EXIT WHEN to_regclass(created) IS NULL AND to_regtype(created) IS NULL;
		attempt := attempt + 1;
	END LOOP;

	PERFORM @extschema@.snowflake_internal_run(ARRAY[
		concat_ws(' ', 'CREATE TABLE', created, '(LIKE', parent,
			'INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)',
			(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = p.relam),
			(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = p.reltablespace)),
		format('ALTER TABLE %s ATTACH PARTITION %s %s', parent, created, bounds),
		format('ALTER TABLE %s OWNER TO %s', created, p.relowner::regrole)], path);
	RETURN created::regclass;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout, path text) RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	epoch timestamptz;
	expires_at timestamptz;
	covered int8multirange;
	unit text;
	since timestamptz;
	until timestamptz;
	suffix text;
	gap int8range;
	bounds text;
BEGIN
	IF num_nulls(parent, step, start, stop) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, step, start and stop must not be null',
			HINT = 'For the coming week, start at now() and stop at now() + ''7 days''.';
	END IF;
	SELECT k.layout, k.epoch, k.expires_at INTO layout, epoch, expires_at
	FROM @extschema@.snowflake_internal_partition_key(parent, snowflake_internal_create_partitions.layout) k;
	IF (SELECT bool_or(p.until <= epoch OR p.since >= expires_at) FROM @extschema@.snowflake_internal_periods(step, start, stop) p) THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('span from %s to %s is out of range for layout "%s"', start, stop, layout),
			DETAIL = format('The layout runs from %s until %s.', epoch, expires_at),
			HINT = 'Keep within those times, or pass the layout of the table''s ids.';
	END IF;

	-- This lock makes two schedulers take turns, while readers and writers carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(int8range(low, high)), '{}') INTO covered FROM @extschema@.snowflake_internal_partition_bounds(parent);

	-- Partitions of another step or time zone may cover parts of a period.  Each part that is left gets a partition.
	FOR unit, since, until, suffix, gap IN
		SELECT p.*, unnest(int8multirange(int8range(@extschema@.snowflake_min_id(p.since, layout),
			CASE WHEN p.until < expires_at THEN @extschema@.snowflake_min_id(p.until, layout) END)) - covered)
		FROM @extschema@.snowflake_internal_periods(step, start, stop) p
	LOOP
		-- An insert that has already chosen the default partition would fail once we took its ids from there.
		IF since < clock_timestamp() + '1 minute' AND (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent) THEN
			EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', parent);
		END IF;
		bounds := format('FOR VALUES FROM (%L) TO (%s)', lower(gap), coalesce(quote_literal(upper(gap)), 'MAXVALUE'));
		BEGIN
			RETURN NEXT @extschema@.snowflake_internal_add_partition(parent, suffix, bounds, path);
		EXCEPTION
			WHEN check_violation THEN
				RAISE check_violation USING
					MESSAGE = format('default partition of %s already has rows for the %s from %s to %s',
						parent, unit, since, until),
					DETAIL = format('They belong in a partition %s.', bounds),
					HINT = 'In one transaction: detach the default partition, repeat this call, move those rows into the table, and attach it again.';
		END;
	END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT NULL) RETURNS SETOF regclass
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_create_partitions(parent, step, start, stop, layout,
		pg_catalog.current_setting('search_path'));
END;

COMMENT ON FUNCTION snowflake_internal_add_partition(regclass, text, text, text) IS 'internal: create and attach a partition';
COMMENT ON FUNCTION snowflake_internal_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout, text)
	IS 'internal: the work of snowflake_create_partitions';
COMMENT ON FUNCTION snowflake_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout)
	IS 'create the missing calendar partitions of a table that is partitioned by id';

-- Dropping partitions.  run_steps.sql explains "path".

CREATE OR REPLACE FUNCTION snowflake_internal_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout, dry_run boolean, path text) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	left_out boolean := layout IS NULL;
	first_timed bigint;
	partitions text[];
	steps text[];
BEGIN
	IF num_nulls(parent, before, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, before and dry_run must not be null',
			HINT = 'To keep 90 days, pass now() - interval ''90 days''.';
	ELSIF before > clock_timestamp() THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot drop partitions before %s, which is in the future', before),
			DETAIL = 'That would drop the newest rows, and the partitions for those to come.',
			HINT = 'To keep 90 days, pass now() - interval ''90 days''.';
	END IF;
	SELECT k.layout, k.first_timed INTO layout, first_timed
	FROM @extschema@.snowflake_internal_partition_key(parent, snowflake_internal_drop_partitions.layout) k;
	IF left_out AND EXISTS (
		SELECT FROM pg_partitioned_table JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
		WHERE partrelid = parent AND (attidentity <> '' OR EXISTS (
			SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid) JOIN pg_sequence ON seqrelid = refobjid
			WHERE (adrelid, adnum) = (attrelid, attnum) AND refclassid = 'pg_class'::regclass)))
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('cannot drop partitions of %s by time, since its ids come from a sequence', parent),
			DETAIL = 'New rows may be in a partition that seems old.',
			HINT = 'If all its ids do hold their time, pass their layout.';
	END IF;
	IF NOT dry_run THEN
		EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	END IF;

	-- A partition that a foreign key refers to must be detached first, and the server then checks that no row is
	-- needed.  No other is detached, because each such statement reads the bounds of all partitions again.
	WITH old AS MATERIALIZED (
		SELECT partition, low, CASE relkind WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END AS kind
		FROM @extschema@.snowflake_internal_partition_bounds(parent) JOIN pg_class ON oid = partition
		WHERE low >= first_timed AND high <= @extschema@.snowflake_min_id(before, layout))
	SELECT ARRAY(SELECT partition::text FROM old ORDER BY low),
		ARRAY(
			SELECT format('ALTER TABLE %s DETACH PARTITION %s', parent, partition) FROM old
			WHERE partition IN (SELECT confrelid FROM pg_constraint WHERE conparentid <> 0) ORDER BY low)
		|| ARRAY(SELECT format('DROP %s %s', kind, string_agg(partition::text, ', ' ORDER BY low)) FROM old GROUP BY kind)
	INTO partitions, steps;
	IF NOT dry_run THEN
		PERFORM @extschema@.snowflake_internal_run(steps, path);
	END IF;
	RETURN QUERY SELECT unnest(partitions);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_drop_partitions(parent, before, layout, dry_run,
		pg_catalog.current_setting('search_path'));
END;

COMMENT ON FUNCTION snowflake_internal_drop_partitions(regclass, timestamptz, snowflake_layout, boolean, text)
	IS 'internal: the work of snowflake_drop_partitions';
COMMENT ON FUNCTION snowflake_drop_partitions(regclass, timestamptz, snowflake_layout, boolean)
	IS 'drop the partitions whose ids all lie before a time, and list them';

-- The calendar periods from the one that holds "start" up to "stop", in the
-- session's time zone, each with the ending of its partition's name.

CREATE OR REPLACE FUNCTION snowflake_internal_periods(step interval, start timestamptz, stop timestamptz)
	RETURNS TABLE (unit text, since timestamptz, until timestamptz, suffix text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Intervals compare 30 days equal to a month, so match their text.
	unit := CASE
		WHEN step::text = interval '1 year'::text THEN 'year'
		WHEN step::text = interval '1 month'::text THEN 'month'
		WHEN step = '1 week' THEN 'week'
		WHEN step = '1 day' THEN 'day'
		WHEN step = '1 hour' THEN 'hour' END;
	IF unit IS NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('step "%s" is not a calendar period', step),
			HINT = 'Use 1 hour, 1 day, 1 week, 1 month or 1 year.';
	ELSIF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot create partitions from %s to %s', start, stop),
			HINT = 'Give two finite times, the earlier one first.';
	END IF;

	-- Where the clocks go back over midnight, the day starts at the second one.
	until := date_trunc(unit, start);
	IF until > start THEN
		until := date_trunc(unit, until - step);
	END IF;
	FOR i IN 1..10000 LOOP
		since := until;
		until := CASE WHEN unit = 'hour' THEN date_trunc(unit, since + step)
			ELSE (date_trunc(unit, since::timestamp) + step)::timestamptz END;
		suffix := to_char(since, CASE unit
			WHEN 'year' THEN 'YYYY' WHEN 'month' THEN 'YYYY_MM' WHEN 'week' THEN 'IYYY_"w"IW'
			WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24' END);
		RETURN NEXT;
		IF until >= stop THEN
			RETURN;
		END IF;
	END LOOP;
	RAISE program_limit_exceeded USING
		MESSAGE = format('more than 10000 partitions of one %s lie between %s and %s', unit, start, stop),
		HINT = 'Use a longer step or a shorter span.';
END
$$;

COMMENT ON FUNCTION snowflake_internal_periods(interval, timestamptz, timestamptz) IS 'internal: calendar periods';

-- snowflake_check(), and the parts of it that are in C.

CREATE OR REPLACE FUNCTION snowflake_internal_server_problems() RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE ROWS 1;
CREATE OR REPLACE FUNCTION snowflake_internal_call_problems(snowflake_layout, int) RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE ROWS 1;
CREATE OR REPLACE FUNCTION snowflake_internal_time_ahead(regclass, name) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_forgotten(regclass) RETURNS TABLE (problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE ROWS 1;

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
			AND CASE WHEN attlen IN (2, 4) THEN @extschema@.snowflake_max_id('infinity', layout) >> (8 * attlen - 1) > 0 END
		UNION
		SELECT 'warning', name, format('the column has an id whose time is %s', ahead),
			'New ids sort before it, and can one day collide with it. Find out where it came from, and give such rows new ids.'
		FROM col, @extschema@.snowflake_internal_time_ahead(tbl, col) ahead WHERE source = 'default' AND ahead IS NOT NULL
		UNION
		SELECT 'warning', tbl::text, problem, hint
		FROM (SELECT DISTINCT tbl FROM col) tables, @extschema@.snowflake_internal_forgotten(tbl)
		UNION
		SELECT p.* FROM col JOIN pg_partitioned_table ON (partrelid, partattrs[0]) = (tbl, attnum),
			@extschema@.snowflake_internal_partition_problems(partrelid::regclass, layout) p
		WHERE partstrat = 'r' AND partnatts = 1 AND attlen = 8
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
COMMENT ON FUNCTION snowflake_internal_forgotten(regclass) IS 'internal: left-out layouts in the definition of a table';
COMMENT ON FUNCTION snowflake_check() IS 'what is wrong, or soon will be; no rows if all is well';

-- The leased shards.  The function shows them only to pg_monitor, since they name other hosts.

CREATE OR REPLACE FUNCTION snowflake_claims(OUT shard int, OUT holder text, OUT ends_at timestamptz, OUT is_ours boolean)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE OR REPLACE VIEW snowflake_claims AS SELECT * FROM snowflake_claims();

COMMENT ON FUNCTION snowflake_claims() IS 'the rows of view snowflake_claims';
COMMENT ON VIEW snowflake_claims IS 'the leased shards that are taken, as this server last saw them';

-- The columns that have a layout

-- It may start a subtransaction, which a parallel query cannot.
CREATE OR REPLACE FUNCTION snowflake_columns(tbl regclass, col name,
	OUT layout snowflake_layout, OUT shard int, OUT source text)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL UNSAFE ROWS 1;

-- The function's arguments come from both catalogs, so that it is called only
-- for the rows that pass the conditions on both.
CREATE OR REPLACE VIEW snowflake_columns AS
	SELECT c.oid::regclass AS tbl, a.attname AS col, l.layout, l.shard, l.source
	FROM pg_catalog.pg_class c
		JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid,
		snowflake_columns(c.oid::regclass, a.attname) l
	WHERE c.relkind IN ('r', 'p', 'f') AND a.attnum > 0 AND NOT a.attisdropped
		AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace);

COMMENT ON FUNCTION snowflake_columns(regclass, name)
	IS 'the row of view snowflake_columns for one column';
COMMENT ON VIEW snowflake_columns IS 'the columns that have a layout, by default or by foreign key';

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

-- The server's shard, and copies of a server.  Both functions check the caller's rights themselves.

CREATE OR REPLACE FUNCTION snowflake_set_shard(shard int) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_accept_copy() RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_set_shard(int) IS 'give a shard to a server that has none, or that is a copy';
COMMENT ON FUNCTION snowflake_accept_copy() IS 'take over the shards of the server that this one was copied from';

-- What the planner puts beside a condition on snowflake_timestamp(); see counter_guard.c.

CREATE OR REPLACE FUNCTION snowflake_internal_guard(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_is_counter(bigint, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_is_counter(timestamptz, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME', 'snowflake_internal_is_counter_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- It is STABLE so that folding a constant cannot raise its error.
CREATE OR REPLACE FUNCTION snowflake_internal_real_time(timestamptz, snowflake_layout) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_guard(boolean) IS 'internal: true, once its argument has raised no error';
COMMENT ON FUNCTION snowflake_internal_is_counter(bigint, snowflake_layout) IS 'internal: whether an id came from a counter';
COMMENT ON FUNCTION snowflake_internal_is_counter(timestamptz, snowflake_layout)
	IS 'internal: whether a time is that of an id from a counter';
COMMENT ON FUNCTION snowflake_internal_real_time(timestamptz, snowflake_layout)
	IS 'internal: its argument, unless that is the time of an id from a counter';

-- Without preloading, these load the library for DDL that can change a column's layout,
-- so that the library can check it.  They do nothing once it is loaded.  See utility.c.

CREATE OR REPLACE FUNCTION snowflake_internal_notice_ddl() RETURNS event_trigger
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

DO $$
DECLARE
	moment text;
BEGIN
	FOREACH moment IN ARRAY '{start, end}'::pg_catalog.text[] LOOP
		CONTINUE WHEN EXISTS (SELECT FROM pg_catalog.pg_event_trigger WHERE evtname = pg_catalog.concat('snowflake_ddl_', moment));
		EXECUTE pg_catalog.replace($trigger$
			CREATE EVENT TRIGGER snowflake_ddl_MOMENT ON ddl_command_MOMENT
				WHEN TAG IN ('ALTER DOMAIN', 'ALTER FOREIGN TABLE', 'ALTER TABLE', 'CREATE FOREIGN TABLE', 'CREATE INDEX',
					'CREATE SCHEMA', 'CREATE TABLE', 'CREATE TRIGGER')
				EXECUTE FUNCTION @extschema@.snowflake_internal_notice_ddl()$trigger$, 'MOMENT', moment);
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_notice_ddl() IS 'internal: check DDL that began before the library was loaded';
COMMENT ON EVENT TRIGGER snowflake_ddl_start IS 'loads the snowflake library for DDL';
COMMENT ON EVENT TRIGGER snowflake_ddl_end IS 'checks the DDL that loaded the snowflake library';

-- Decoding

CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS timestamptz SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_shard(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS int SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_sequence(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS int SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_decode(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout(),
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int,
	OUT sequence int)
	SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_min_id(ts timestamptz,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_max_id(ts timestamptz,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_timestamp(bigint, snowflake_layout) IS 'the time in an id';
COMMENT ON FUNCTION snowflake_shard(bigint, snowflake_layout) IS 'the shard in an id';
COMMENT ON FUNCTION snowflake_sequence(bigint, snowflake_layout) IS 'the sequence number in an id';
COMMENT ON FUNCTION snowflake_decode(bigint, snowflake_layout) IS 'all the fields of an id';
COMMENT ON FUNCTION snowflake_compose(timestamptz, int, int, snowflake_layout)
	IS 'the id with these fields';
COMMENT ON FUNCTION snowflake_min_id(timestamptz, snowflake_layout)
	IS 'the first id of the tick that holds a time';
COMMENT ON FUNCTION snowflake_max_id(timestamptz, snowflake_layout)
	IS 'the last id of the tick that holds a time';

-- Text and UUIDs

CREATE OR REPLACE FUNCTION snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_to_uuid(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS uuid SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_from_uuid(uuid uuid,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_to_text(bigint, text) IS 'an id as base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_from_text(text, text) IS 'the id in base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_to_uuid(bigint, snowflake_layout)
	IS 'an id as a version 7 UUID with the same time';
COMMENT ON FUNCTION snowflake_from_uuid(uuid, snowflake_layout)
	IS 'the id in a result of snowflake_to_uuid';

-- Generating

CREATE OR REPLACE FUNCTION snowflake_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See copy_default.c.  The last argument keeps it out of users' SQL, and the
-- cost keeps the inlining of an SQL function from repeating a call.
CREATE OR REPLACE FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL RESTRICTED COST 100;

CREATE OR REPLACE FUNCTION snowflake_nextval(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_currval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_nextval_support(internal) IS 'planner support for COPY';
COMMENT ON FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal)
	IS 'what COPY calls in place of snowflake_nextval';
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout, int) IS 'a new id';
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout, int) IS 'n new ids, increasing';
COMMENT ON FUNCTION snowflake_currval() IS 'the last id that this session generated';

-- Polling

CREATE OR REPLACE FUNCTION snowflake_horizon(layout snowflake_layout DEFAULT snowflake_default_layout(),
	shard int DEFAULT NULL) RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_horizon(snowflake_layout, int) IS 'the id below which no more rows can appear';

-- Importing

CREATE OR REPLACE FUNCTION snowflake_id_at(ts timestamptz, tbl regclass, col name DEFAULT NULL) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_id_at(timestamptz, regclass, name) IS 'an id for a past time that a table does not hold';

-- Layouts

CREATE OR REPLACE FUNCTION snowflake_layout_info(layout snowflake_layout DEFAULT 'standard',
	OUT epoch timestamptz, OUT tick interval, OUT time_bits int, OUT shard_bits int,
	OUT sequence_bits int, OUT datacenter_bits int, OUT field_order text,
	OUT shards bigint, OUT ids_per_second bigint, OUT expires_at timestamptz)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_layout_info(snowflake_layout)
	IS 'the fields, capacity and lifetime of a layout';

-- Moving the marks by hand

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS void SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON SEQUENCE snowflake_mark IS 'a Unix time in ns, past every id committed in this database';
COMMENT ON FUNCTION snowflake_advance(bigint, snowflake_layout)
	IS 'make later ids in this database exceed an id';
COMMENT ON FUNCTION snowflake_reset_mark()
	IS 'accept the clock, and give up marks that are ahead of it';

-- Ids for public view

CREATE OR REPLACE FUNCTION snowflake_mask(id bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
CREATE OR REPLACE FUNCTION snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;

COMMENT ON FUNCTION snowflake_mask(bigint, bytea) IS 'an id, scrambled by a secret key';
COMMENT ON FUNCTION snowflake_unmask(bigint, bytea) IS 'the id in a result of snowflake_mask';

-- Monitoring

CREATE OR REPLACE FUNCTION snowflake_status(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL,
	OUT ready boolean, OUT problem text, OUT shard_id int, OUT shard_source text,
	OUT claim_ends_at timestamptz, OUT high_water_mark timestamptz, OUT drift interval,
	OUT ids_issued bigint, OUT waits bigint, OUT refusals bigint, OUT mark_writes bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_backends(
	OUT pid int, OUT ids_issued bigint, OUT last_id bigint, OUT waits bigint)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_internal_holders(OUT pid int, OUT transaction xid, OUT since timestamptz)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

CREATE OR REPLACE VIEW snowflake_status AS SELECT * FROM snowflake_status();
CREATE OR REPLACE VIEW snowflake_backends AS
	SELECT pid, ids_issued, last_id, waits, since AS holds_horizon_since, gid
	FROM snowflake_backends() FULL JOIN snowflake_internal_holders() USING (pid)
		LEFT JOIN pg_catalog.pg_prepared_xacts USING (transaction);

COMMENT ON FUNCTION snowflake_status(snowflake_layout, int)
	IS 'the state of the generator, for a layout and shard';
COMMENT ON FUNCTION snowflake_backends() IS 'what each backend has generated';
COMMENT ON FUNCTION snowflake_internal_holders() IS 'the transactions that hold back the horizon';
COMMENT ON VIEW snowflake_status IS 'the state of the generator, for snowflake_nextval()';
COMMENT ON VIEW snowflake_backends IS 'what each backend has generated, and who holds back the horizon';

-- snowflake_nextval under a name without "nextval", which Rails takes for a
-- sequence.  Without default arguments, it is also cheaper to plan.

CREATE OR REPLACE FUNCTION snowflake_next_id() RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout, shard int)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_next_id() IS 'a new id';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout) IS 'a new id of a layout';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout, int) IS 'a new id of a layout and shard';

-- Running the DDL that other functions have written.
--
-- The functions that write DDL have a fixed search_path, so that they call no look-alike
-- of a built-in function, and they write every name with its schema.  But the DDL fires
-- users' event triggers, which may rely on the caller's search_path.  So each public
-- function reads that setting, and hands it down to here as "path".
--
-- Our functions call each other with arguments of the exact types.  Otherwise a role that
-- may create in the extension's schema could plant a function that fits better.

CREATE OR REPLACE FUNCTION snowflake_internal_run(steps text[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	step text;
BEGIN
	PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(path, '')), true);
	FOREACH step IN ARRAY steps LOOP
		EXECUTE step;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_run(text[], text) IS 'internal: run statements under a search path';

-- What the planner puts in place of a condition on snowflake_timestamp()

CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound timestamptz, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamptz'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound timestamp, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamp'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound date, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_date'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_time_condition(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_for_branch(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_wide_limit(boolean, anyelement, bigint, text, int, int, int, snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_wide_limit(boolean, anyelement, bigint, text, int, int, int, snowflake_layout)
	IS 'internal: a rough limit for the ids whose converted time compares so with a bound';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamptz, snowflake_layout)
	IS 'the first or last id that compares so with a time';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamp, snowflake_layout)
	IS 'the first or last id that compares so with a local time';
COMMENT ON FUNCTION snowflake_id_limit(text, date, snowflake_layout)
	IS 'the first or last id that compares so with a local midnight';
COMMENT ON FUNCTION snowflake_time_condition(boolean) IS 'its argument; a marker for the planner';
COMMENT ON FUNCTION snowflake_internal_for_branch(boolean) IS 'internal: its argument; a marker for the planner';

-- The last part of every script: the initial privileges.
--
-- None of them closes an object, since GRANT ... ON ALL fails on an object to which
-- the granting role has no right.  The risky functions check their callers instead.
--
-- An object gets them only once, which pg_init_privs records.  Granting them again in
-- an update would undo the user's revokes, and would keep the user's grants out of dumps.

SET LOCAL search_path = pg_catalog, pg_temp;
DO $$
DECLARE
	statement text;
BEGIN
	FOR statement IN
		SELECT format(template, identity)
		FROM pg_extension e JOIN pg_depend ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e'),
			pg_identify_object(classid, objid, 0) object,
			LATERAL (VALUES
				-- Whoever may run a public function needs its helpers, even where new functions are closed by default.
				(type = 'function' AND identity ~ '\.snowflake_(internal_\w+|columns|default_layout)\(', 'GRANT EXECUTE ON FUNCTION %s TO PUBLIC'),
				(type = 'function' AND identity ~ '\.snowflake_(reset_mark|accept_copy|set_shard|claims)\(', 'GRANT EXECUTE ON FUNCTION %s TO PUBLIC'),
				(type = 'view', 'GRANT SELECT ON %s TO PUBLIC')) rule (applies, template)
		WHERE extname = 'snowflake' AND applies
			AND NOT EXISTS (SELECT FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid))
	LOOP
		EXECUTE statement;
	END LOOP;
END
$$;
