-- The extension snowflake_layouts.  It is only a switch: the library looks whether it exists.

\echo Use "CREATE EXTENSION snowflake_layouts" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

-- Sessions are not told when an extension is created or dropped, but they are told of its functions.
CREATE FUNCTION pg_catalog.snowflake_internal_switch() RETURNS void LANGUAGE sql AS '';
COMMENT ON FUNCTION snowflake_internal_switch() IS 'internal: does nothing, and exists while other layouts are switched on';

DO $switch$
DECLARE
	scratch text := 'snowflake_' || replace(gen_random_uuid()::text, '-', '');
	suspects text[];
BEGIN
	-- The switch makes other roles' queries fail, so the right to create schemas is not enough.
	IF NOT pg_has_role((SELECT extowner FROM pg_extension WHERE extname = 'snowflake_layouts'), 'pg_database_owner', 'USAGE') THEN
		RAISE insufficient_privilege USING MESSAGE = 'permission denied to create extension "snowflake_layouts"',
			HINT = 'Run "CREATE EXTENSION snowflake_layouts;" as the database''s owner.';
	END IF;

	-- A change of any schema makes every session drop its plans, which may have taken a layout for standard.
	EXECUTE format('CREATE SCHEMA %1$I; DROP SCHEMA %1$I', scratch);

	suspects := ARRAY(
@LEFT_OUT_LAYOUTS@
	);
	IF suspects <> '{}' THEN
		-- The server hides the notices of an extension's script.
		SET LOCAL client_min_messages = notice;
		RAISE NOTICE 'some objects may call a snowflake function without a layout, which is now an error' USING
			DETAIL = array_to_string(suspects, E'\n'),
			HINT = 'Create each again with the layout written out, as in snowflake_timestamp(id, ''standard'').';
	END IF;
END
$switch$;
