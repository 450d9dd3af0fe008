-- The helpers run with their caller's rights, and whoever may run a public function
-- needs them.  So open them even where ALTER DEFAULT PRIVILEGES closes new functions.
-- This file comes last.

SET LOCAL search_path = pg_catalog, pg_temp;
DO $$
BEGIN
	EXECUTE (
		SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', string_agg(p.oid::regprocedure::text, ', '))
		FROM pg_extension e JOIN pg_depend ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e')
			JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
		WHERE extname = 'snowflake' AND proname ~ '^snowflake_(internal_.*|columns|default_layout)$');
END
$$;
