-- snowflake, portable edition 2.0: for servers that cannot load the extension.
--
-- Run this as any role that may create in the current schema.  Then run
-- SELECT snowflake_set_shard(7), with a number that no other database has.
-- It is safe to run again, and that is also how to upgrade.  The manual's page
-- docs/portable.md has the promise and the limits.
--
-- The script is one statement, so it does all of its work or none.  It has none
-- of the characters that drivers take for parameters, or that languages take
-- for escapes, so it can be pasted into a migration as it is.
--
-- A function that a table or view may call resolves no name of ours at run time, unless
-- it runs with its owner's rights.  So callers need no right on this schema.  A function
-- with those rights names our schema, written @home below, and trusts no search_path.
--
-- The script's parts are the files of sql/portable/.  Edit those, and join them with
--     cat sql/portable/[0-9]*.sql >sql/portable.sql
DO $portable$
DECLARE
	caller_path text := pg_catalog.current_setting('search_path');
	caller_role text := pg_catalog.current_setting('role');
	home text := pg_catalog.quote_ident(pg_catalog.current_schema());
	item record;
	body text;
BEGIN
IF home IS NULL THEN
	RAISE invalid_schema_name USING MESSAGE = 'no schema has been selected to create in',
		HINT = 'Set search_path to the schema for these functions.';
END IF;
PERFORM pg_catalog.set_config('search_path', pg_catalog.concat(home, ', pg_temp'), true);

-- Two copies of an application may migrate at the same time.
PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, home::regnamespace::int);

SELECT typtype, pg_get_userbyid(typowner) AS owner INTO item FROM pg_type WHERE oid = to_regtype(home || '.snowflake_layout');
IF NOT FOUND THEN
	FOR item IN SELECT typnamespace::regnamespace AS other FROM pg_type WHERE typname = 'snowflake_layout' LOOP
		RAISE WARNING USING MESSAGE = concat('schema ', item.other, ' has snowflake functions too'),
			HINT = 'The two count separately, so give them different shards, or use only one.';
	END LOOP;
	CREATE DOMAIN snowflake_layout AS text;
ELSIF item.typtype <> 'd' THEN
	RAISE duplicate_object USING MESSAGE = concat('schema ', home, ' has the snowflake extension'),
		HINT = 'Use the extension, or run this script in another schema and with another shard.';
ELSIF item.owner <> current_user THEN
	-- What a later run adds must belong to the same role as the rest.
	PERFORM set_config('role', item.owner, true);
END IF;

-- These objects hold state or cannot be replaced, so only the first run makes them.
IF to_regclass(home || '.snowflake_position') IS NULL THEN
	CREATE SEQUENCE snowflake_position;
	CREATE SEQUENCE snowflake_position_js53;
	CREATE SEQUENCE snowflake_tick MAXVALUE 9223372036850581503;
	CREATE SEQUENCE snowflake_tick_js53 MAXVALUE 9223372036850581503;
	CREATE SEQUENCE snowflake_flush;
	CREATE DOMAIN snowflake_internal_seal AS boolean;

	-- The epoch is in Unix ms, and the tick in ms.
	CREATE TYPE snowflake_internal_fields AS (epoch bigint, tick int, time_bits int, shard_bits int, sequence_bits int,
		datacenter_bits int, sequence_first boolean);
	CREATE TYPE snowflake_internal_column AS (col name, l snowflake_internal_fields, is_unique boolean);

	-- The cast runs with the caller's rights, so it proves them to a function that runs with its owner's.
	CREATE DOMAIN snowflake_internal_writable AS oid CHECK (has_table_privilege(VALUE, 'INSERT, UPDATE'));

	-- snowflake_set_shard() replaces this function.
	CREATE FUNCTION snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)
		IMMUTABLE PARALLEL SAFE RETURN ROW(NULL::int, NULL::text, NULL::text);
END IF;

