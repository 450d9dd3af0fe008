-- snowflake, portable edition 3.0: for servers that cannot load the extension.
--
-- Run this as any role that may create in the current schema.  Then run
-- SELECT snowflake_set_shard(7), with a number that no other database has.
-- The same role may run it again, and that is also how to upgrade.  The manual's
-- page docs/portable.md has the promise and the limits.
--
-- The script is one statement, so it does all of its work or none.  It has none
-- of the characters that drivers take for parameters, or that languages take
-- for escapes, so it can be pasted into a migration as it is.
--
-- Other roles may be able to create look-alikes in our schema, so that schema is never
-- on the search_path.  Its name is written @home, and is filled in at the end of the script.
-- Each call of one of our functions has arguments of exactly the declared types.
-- A function that a table or view may call resolves no name of ours at run time, unless
-- it runs with its owner's rights.  So callers need no right on the schema.
--
-- The script's parts are the files of sql/portable/.  Edit those, and join them with
--     cat sql/portable/[0-9]*.sql >sql/portable.sql
DO $portable$
DECLARE
	caller_path pg_catalog.text := pg_catalog.current_setting('search_path');
	home pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
	found_object record;
	script pg_catalog.text := $script$
DECLARE
	item record;
	body text;
	is_upgrade boolean := to_regtype('@home.snowflake_layout') IS NOT NULL AND to_regclass('@home.snowflake_last_id') IS NULL;
BEGIN
-- These objects hold state or cannot be replaced, so only the first run makes them.
IF to_regtype('@home.snowflake_layout') IS NULL THEN
	CREATE DOMAIN @home.snowflake_layout AS text;
END IF;
IF to_regclass('@home.snowflake_position') IS NULL THEN
	CREATE SEQUENCE @home.snowflake_position;
	CREATE SEQUENCE @home.snowflake_position_js53;
	CREATE SEQUENCE @home.snowflake_tick MAXVALUE 9223372036850581503;
	CREATE SEQUENCE @home.snowflake_tick_js53 MAXVALUE 9223372036850581503;
	CREATE SEQUENCE @home.snowflake_flush;
	CREATE DOMAIN @home.snowflake_internal_seal AS boolean;
	CREATE DOMAIN @home.snowflake_internal_writable AS oid;

	-- The epoch is in Unix ms, and the tick in ms.
	CREATE TYPE @home.snowflake_internal_fields AS (epoch bigint, tick int, time_bits int, shard_bits int, sequence_bits int,
		datacenter_bits int, sequence_first boolean);
	CREATE TYPE @home.snowflake_internal_column AS (col name, l @home.snowflake_internal_fields);

	-- snowflake_set_shard() replaces this function.
	CREATE FUNCTION @home.snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)
		IMMUTABLE PARALLEL SAFE RETURN ROW(NULL::int, NULL::text, NULL::text);
END IF;

-- Only the currval() of these two matters, which is a session's own and survives a rollback.
CREATE UNLOGGED SEQUENCE IF NOT EXISTS @home.snowflake_last_id CYCLE;
CREATE UNLOGGED SEQUENCE IF NOT EXISTS @home.snowflake_last_import MINVALUE 0;

-- Raises an error for a function that is written in SQL.  It is STABLE, so that the planner leaves it in its branch.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_refuse(condition text, message text, hint text) RETURNS text
	LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
	AS 'BEGIN RAISE USING ERRCODE = condition, MESSAGE = message, HINT = hint; END';

