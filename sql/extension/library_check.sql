-- The first part of every script.

\echo Use "CREATE EXTENSION snowflake" or "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- A server that was started before the package was installed still runs the older
-- library.  That library either refuses this version, or lacks the function.
DO $$
BEGIN
	CREATE OR REPLACE FUNCTION snowflake_internal_require_library(version text) RETURNS void
		AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
	PERFORM @extschema@.snowflake_internal_require_library(pg_catalog.text '@VERSION@');
EXCEPTION WHEN undefined_function THEN
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = 'the snowflake library that is loaded is older than version @VERSION@',
		HINT = 'Restart the server, and each standby before it, so that they load the new library.';
END
$$;

COMMENT ON FUNCTION snowflake_internal_require_library(text) IS 'internal: fail unless the server can run this version';
