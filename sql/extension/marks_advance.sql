-- Raising the database's mark

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS void SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_advance(bigint, snowflake_layout)
	IS 'make later ids in this database exceed an id';
