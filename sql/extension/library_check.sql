-- The first part of the install script, and of the update script.

\echo Use "CREATE EXTENSION snowflake" or "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- A server that was started before the package was installed still runs the
-- older library.  Only a library that serves this version has this symbol.
DO $$
BEGIN
	CREATE FUNCTION snowflake_serves_1_1() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
	DROP FUNCTION snowflake_serves_1_1();
EXCEPTION WHEN undefined_function THEN
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = 'the snowflake library that is loaded is older than version 1.1',
		HINT = 'Restart the server, and each standby before it, so that they load the new library.';
END
$$;
