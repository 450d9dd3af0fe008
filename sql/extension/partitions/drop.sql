-- Dropping partitions.  converting.sql explains why the function sets the search path by hand.

CREATE OR REPLACE FUNCTION snowflake_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
AS $$
DECLARE
	callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
	left_out boolean := layout IS NULL;
	first_timed bigint;
	partitions pg_catalog.text[];
	steps pg_catalog.text[];
	step pg_catalog.text;
BEGIN
	PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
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
	FROM @extschema@.snowflake_internal_partition_key(parent, snowflake_drop_partitions.layout) k;
	IF left_out AND EXISTS (
		SELECT FROM pg_partitioned_table JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
		WHERE partrelid = parent AND (EXISTS (SELECT FROM @extschema@.snowflake_internal_serial(attrelid, attnum)) OR EXISTS (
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
	RETURN QUERY SELECT unnest(partitions);

	PERFORM set_config('search_path', callers_path, true);
	IF NOT dry_run THEN
		FOREACH step IN ARRAY steps LOOP
			EXECUTE step;
		END LOOP;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_drop_partitions(regclass, timestamptz, snowflake_layout, boolean)
	IS 'drop the partitions whose ids all lie before a time, and list them';
