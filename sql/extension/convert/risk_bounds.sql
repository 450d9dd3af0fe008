-- What bounds the ids that a holder takes: constraints, stored expressions, partitions and hypertables.
-- try_ids.sql tries the constraints and the expressions.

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

CREATE OR REPLACE FUNCTION snowflake_internal_bound_risks(holders pg_attribute[], layout snowflake_layout)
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
		SELECT * FROM unnest(holders)
		WHERE NOT EXISTS (SELECT FROM pg_partition_ancestors(attrelid) JOIN bounds ON partition = relid, new WHERE high <= id)
			AND attrelid NOT IN (SELECT inhrelid FROM pg_inherits JOIN hypertable ON rel = inhparent)),
	users AS MATERIALIZED (
		SELECT classid, objid, attname FROM live, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d
		UNION
		SELECT t.tableoid, t.oid, attname FROM live JOIN pg_type t ON t.oid = atttypid WHERE typtype = 'd')

	SELECT tried.* FROM users, new, @extschema@.snowflake_internal_try_ids(classid::regclass, objid, attname, ARRAY[id, later_id]) tried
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

COMMENT ON FUNCTION snowflake_internal_hypertables(pg_attribute[]) IS 'internal: the hypertables that are divided by some columns';
COMMENT ON FUNCTION snowflake_internal_bound_risks(pg_attribute[], snowflake_layout)
	IS 'internal: the constraints and partitions that would not take new ids';
