-- Copies of a server

CREATE FUNCTION snowflake_accept_copy() RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_accept_copy() FROM PUBLIC;

COMMENT ON FUNCTION snowflake_accept_copy() IS 'take over the shards of the server that this one was copied from';
