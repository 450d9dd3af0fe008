-- Running the DDL that other functions have written.
--
-- The functions that write DDL have a fixed search_path, so that they call no look-alike
-- of a built-in function, and they write every name with its schema.  But the DDL fires
-- users' event triggers, which may rely on the caller's search_path.  So each public
-- function reads that setting, and hands it down to here as "path".
--
-- Our functions call each other with arguments of the exact types.  Otherwise a role that
-- may create in the extension's schema could plant a function that fits better.

CREATE OR REPLACE FUNCTION snowflake_internal_run(steps text[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	step text;
BEGIN
	PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(path, '')), true);
	FOREACH step IN ARRAY steps LOOP
		EXECUTE step;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_run(text[], text) IS 'internal: run statements under a search path';
