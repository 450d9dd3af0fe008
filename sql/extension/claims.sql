-- The leased shards.  Their holders' names are not for every role.

CREATE FUNCTION snowflake_claims(OUT shard int, OUT holder text, OUT ends_at timestamptz, OUT is_ours boolean)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE VIEW snowflake_claims AS SELECT * FROM snowflake_claims();

REVOKE ALL ON FUNCTION snowflake_claims() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_claims() TO pg_monitor;
GRANT SELECT ON snowflake_claims TO pg_monitor;

COMMENT ON FUNCTION snowflake_claims() IS 'the rows of view snowflake_claims';
COMMENT ON VIEW snowflake_claims IS 'the leased shards that are taken, as this server last saw them';
