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
