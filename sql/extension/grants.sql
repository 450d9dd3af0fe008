-- The last part of every script: the initial privileges.
--
-- An object gets them only once, which pg_init_privs records.  Granting them again in
-- an update would undo the user's revokes, and would keep the user's grants out of dumps.

SET LOCAL search_path = pg_catalog, pg_temp;
DO $$
DECLARE
	statement text;
BEGIN
	FOR statement IN
		SELECT format(template, identity)
		FROM pg_extension e JOIN pg_depend ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e'),
			pg_identify_object(classid, objid, 0) object,
			LATERAL (VALUES
				-- Whoever may run a public function needs its helpers, even where new functions are closed by default.
				(type = 'function' AND identity ~ '\.snowflake_(internal_\w+|columns|default_layout)\(', 'GRANT EXECUTE ON FUNCTION %s TO PUBLIC'),
				(type = 'function' AND identity ~ '\.snowflake_(reset_mark|accept_copy|claims)\(', 'REVOKE ALL ON FUNCTION %s FROM PUBLIC'),
				(type = 'function' AND identity ~ '\.snowflake_claims\(', 'GRANT EXECUTE ON FUNCTION %s TO pg_monitor'),
				(type = 'view' AND name = 'snowflake_claims', 'GRANT SELECT ON %s TO pg_monitor'),
				(type = 'view' AND name <> 'snowflake_claims', 'GRANT SELECT ON %s TO PUBLIC')) rule (applies, template)
		WHERE extname = 'snowflake' AND applies
			AND NOT EXISTS (SELECT FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid))
		ORDER BY template DESC
	LOOP
		EXECUTE statement;
	END LOOP;
END
$$;
