-- Copies of a server

CREATE OR REPLACE FUNCTION snowflake_accept_copy() RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_accept_copy() IS 'take over the shards of the server that this one was copied from';
