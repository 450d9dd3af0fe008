-- The database's mark.  Anyone may dump it, and the database's owner may restore it.

CREATE SEQUENCE snowflake_mark AS bigint MINVALUE 0 START 0;
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
GRANT SELECT ON SEQUENCE snowflake_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;
