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
