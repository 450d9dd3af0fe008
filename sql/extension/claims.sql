-- The leased shards.  The function shows them only to pg_monitor, since they name other hosts.

CREATE OR REPLACE FUNCTION snowflake_claims(OUT shard int, OUT holder text, OUT ends_at timestamptz, OUT is_ours boolean)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE OR REPLACE VIEW snowflake_claims AS SELECT * FROM snowflake_claims();

COMMENT ON FUNCTION snowflake_claims() IS 'the rows of view snowflake_claims';
COMMENT ON VIEW snowflake_claims IS 'the leased shards that are taken, as this server last saw them';
