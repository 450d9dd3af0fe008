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
