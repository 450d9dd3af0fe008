-- Moving the marks by hand

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS void SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON SEQUENCE snowflake_mark IS 'a Unix time in ns, past every id committed in this database';
COMMENT ON FUNCTION snowflake_advance(bigint, snowflake_layout)
	IS 'make later ids in this database exceed an id';
COMMENT ON FUNCTION snowflake_reset_mark()
	IS 'accept the clock, and give up marks that are ahead of it';
