-- From this update on, other layouts are generated only with the switch.  Refuse rather than stop the inserts.
-- Version 1.0 lacks the function that reads a column's layout.

CREATE OR REPLACE FUNCTION snowflake_columns(tbl regclass, col name, OUT layout snowflake_layout, OUT shard int, OUT source text)
	RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

DO $$
DECLARE
	script_path pg_catalog.text := pg_catalog.current_setting('search_path');
	other record;
BEGIN
	SET LOCAL search_path = pg_catalog, pg_temp;
	SELECT format('%s.%I', attrelid::regclass, attname) AS name, layout::text INTO other
	FROM pg_class c JOIN pg_attribute ON attrelid = c.oid, @extschema@.snowflake_columns(c.oid::regclass, attname)
	WHERE relkind IN ('r', 'p', 'f') AND relpersistence <> 't' AND attnum > 0 AND layout::text IS DISTINCT FROM 'standard'
		AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake_layouts')
	ORDER BY source, attinhcount, name LIMIT 1;
	IF FOUND THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('cannot update snowflake while column %s has %s', other.name,
				coalesce('layout "' || other.layout || '"', 'a layout that cannot be determined')),
			DETAIL = 'After the update, other layouts than standard are generated only if they are switched on.',
			HINT = 'Write the layout in every call, as the changelog describes. Then run "CREATE EXTENSION snowflake_layouts;" and update again.';
	END IF;
	PERFORM set_config('search_path', script_path, true);
END
$$;
