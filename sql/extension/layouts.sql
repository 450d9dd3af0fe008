-- Layouts

CREATE OR REPLACE FUNCTION snowflake_layout_info(layout snowflake_layout DEFAULT 'standard',
	OUT epoch timestamptz, OUT tick interval, OUT time_bits int, OUT shard_bits int,
	OUT sequence_bits int, OUT datacenter_bits int, OUT field_order text,
	OUT shards bigint, OUT ids_per_second bigint, OUT expires_at timestamptz)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_layout_info(snowflake_layout)
	IS 'the fields, capacity and lifetime of a layout';
