-- Decoding

CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS timestamptz SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_timestamp_or_null(id bigint,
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
COMMENT ON FUNCTION snowflake_timestamp_or_null(bigint, snowflake_layout) IS 'the time in an id, or NULL if it holds none';
COMMENT ON FUNCTION snowflake_shard(bigint, snowflake_layout) IS 'the shard in an id';
COMMENT ON FUNCTION snowflake_sequence(bigint, snowflake_layout) IS 'the sequence number in an id';
COMMENT ON FUNCTION snowflake_decode(bigint, snowflake_layout) IS 'all the fields of an id';
COMMENT ON FUNCTION snowflake_compose(timestamptz, int, int, snowflake_layout)
	IS 'the id with these fields';
COMMENT ON FUNCTION snowflake_min_id(timestamptz, snowflake_layout)
	IS 'the first id of the tick that holds a time';
COMMENT ON FUNCTION snowflake_max_id(timestamptz, snowflake_layout)
	IS 'the last id of the tick that holds a time';
