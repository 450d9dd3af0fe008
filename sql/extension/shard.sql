-- The server's shard, and copies of a server.  Both functions check the caller's rights themselves.

CREATE OR REPLACE FUNCTION snowflake_set_shard(shard int) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_accept_copy() RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_set_shard(int) IS 'give a shard to a server that has none, is a copy, or is or was a standby';
COMMENT ON FUNCTION snowflake_accept_copy() IS 'take over the shards of the server that this one was copied from';
