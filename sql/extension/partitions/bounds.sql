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

	-- As in any other call, a layout that is left out is standard, unless the switch or another column casts doubt on that.
	IF layout IS NULL AND key_layout IS NULL AND (EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake_layouts') OR EXISTS (
		SELECT FROM pg_attribute, @extschema@.snowflake_columns(parent, attname) c
		WHERE attrelid = parent AND c.layout::text IS DISTINCT FROM 'standard'))
	THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot tell the layout of column %s.%I, and the call names none', parent, key),
			HINT = 'Pass the layout of its ids, as in layout => ''standard''.';
	END IF;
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
