-- The last part of every script: the initial privileges.
--
-- None of them closes an object, since GRANT ... ON ALL fails on an object to which
-- the granting role has no right.  The risky functions check their callers instead.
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
				(type = 'function' AND identity ~ '\.snowflake_(internal_\w+|columns|default_layout|timestamp_or_null)\(', 'GRANT EXECUTE ON FUNCTION %s TO PUBLIC'),
				(type = 'function' AND identity ~ '\.snowflake_(reset_mark|accept_copy|set_shard|claims)\(', 'GRANT EXECUTE ON FUNCTION %s TO PUBLIC'),
				(type = 'view', 'GRANT SELECT ON %s TO PUBLIC')) rule (applies, template)
		WHERE extname = 'snowflake' AND applies
			AND NOT EXISTS (SELECT FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid))
	LOOP
		EXECUTE statement;
	END LOOP;
END
$$;
