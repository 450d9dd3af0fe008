-- For snowflake_check(): is a table about to run out of partitions?  It is if
-- less is left than its last partition spans, and less than three days.

CREATE FUNCTION snowflake_internal_partition_problems(parent regclass, layout snowflake_layout)
	RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	has_default boolean := (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent);
	id_now bigint;
	three_days bigint;
	ahead int8range;	-- the covered ids from now on
	span numeric;
	last_end bigint;
	ends_at timestamptz;
BEGIN
	-- Under a parent that is split by range itself, this may be a part that is long past.
	IF EXISTS (SELECT FROM pg_partition_ancestors(parent) JOIN pg_partitioned_table ON partrelid = relid
		WHERE relid <> parent AND partstrat = 'r')
	THEN
		RETURN;
	END IF;

	EXECUTE format($q$
		WITH bounds AS (SELECT * FROM %1$s.snowflake_internal_partition_bounds($1))
		SELECT id, %1$s.snowflake_min_id(now() + interval '72 hours', $2) - id, ahead,
			(SELECT high::numeric - low FROM bounds WHERE high = upper(ahead)), (SELECT max(high) FROM bounds)
		FROM %1$s.snowflake_min_id(now(), $2) id
			LEFT JOIN unnest((SELECT range_agg(int8range(low, high)) FROM bounds)) ahead ON ahead @> id$q$, home)
		INTO id_now, three_days, ahead, span, last_end USING parent, layout;

	-- So may one of a list, as of years.  If it ended days ago, it has been reported for long enough.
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
		EXECUTE format('SELECT %s.snowflake_timestamp($1, $2)', home) INTO ends_at USING upper(ahead), layout;
		severity := 'warning';
		problem := format('the partitions run out at %s', ends_at);
		RETURN NEXT;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_partition_problems(regclass, snowflake_layout)
	IS 'internal: whether a table is about to run out of partitions';
