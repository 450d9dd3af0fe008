-- The database's mark.  Anyone may dump it, and the database's owner restore it.

CREATE SEQUENCE snowflake_mark AS bigint MINVALUE 0 START 0;
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
GRANT SELECT ON SEQUENCE snowflake_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;

CREATE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_reset_mark() FROM PUBLIC;

COMMENT ON SEQUENCE snowflake_mark IS 'a Unix time in ns, past every id committed in this database';
COMMENT ON FUNCTION snowflake_reset_mark()
	IS 'accept the clock, and give up marks that are ahead of it';
