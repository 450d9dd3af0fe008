-- Whose code an object could run.  A conversion's checks have the caller's rights, so they may run only
-- the code of the caller and of superusers.  This returns some other role whose code is in reach, or NULL.
--
-- A stored expression can call only the functions that it depends on.  "parsed" says that its text will be
-- read again and evaluated.  The parser may then choose a namesake or a cast, and a domain runs its constraints.

CREATE OR REPLACE FUNCTION snowflake_internal_other_role(catalog regclass, object oid, parsed boolean) RETURNS regrole
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE used (class, id) AS (
		SELECT catalog, object
		UNION
		SELECT next.* FROM used, LATERAL (
			SELECT refclassid::regclass, refobjid FROM pg_depend
			WHERE (classid, objid) = (class, id)
				AND (refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass) OR parsed AND refclassid = 'pg_type'::regclass)
			UNION ALL
			SELECT * FROM (
				SELECT 'pg_type'::regclass, atttypid FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
				WHERE (classid, objid, refclassid) = (class, id, 'pg_class'::regclass)
				UNION ALL
				SELECT class, atttypid FROM pg_type t JOIN pg_attribute ON attrelid = typrelid WHERE (t.tableoid, t.oid) = (class, id)
				UNION ALL
				SELECT tableoid, oid FROM pg_constraint WHERE (class, id) = ('pg_type'::regclass, contypid)
				UNION ALL
				SELECT 'pg_proc'::regclass, castfunc FROM pg_cast WHERE class = 'pg_type'::regclass AND id IN (castsource, casttarget)
				UNION ALL
				SELECT class, namesake.oid FROM pg_proc p JOIN pg_proc namesake USING (proname, pronamespace) WHERE (p.tableoid, p.oid) = (class, id)
				UNION ALL
				SELECT class, namesake.oid FROM pg_operator o JOIN pg_operator namesake USING (oprname, oprnamespace)
				WHERE (o.tableoid, o.oid) = (class, id)) by_name
			WHERE parsed) next (class, id)
		-- The objects below this number came with the server.
		WHERE next.id >= 16384)
	SELECT min(r.oid)::regrole FROM used, LATERAL (
			SELECT proowner FROM pg_proc WHERE (tableoid, oid) = (class, id)
			UNION ALL
			SELECT oprowner FROM pg_operator WHERE (tableoid, oid) = (class, id)
			UNION ALL
			-- A foreign table's owner chooses what the other server runs.
			SELECT relowner FROM pg_class WHERE (tableoid, oid) = (class, id) AND relkind = 'f'
			UNION ALL
			-- A CHECK is its author's code if it calls a function that is not immutable, since some built-in ones run SQL.
			-- The catalogs record no dependency on those, so look in the stored tree.
			SELECT coalesce((SELECT relowner FROM pg_class WHERE oid = conrelid), (SELECT typowner FROM pg_type WHERE oid = contypid))
			FROM pg_constraint c, regexp_matches(conbin::text, 'funcid (\d+)', 'g') call JOIN pg_proc p ON p.oid = call[1]::oid
			WHERE (c.tableoid, c.oid) = (class, id) AND provolatile <> 'i') authors (author)
		JOIN pg_roles r ON r.oid = author
	WHERE NOT rolsuper AND rolname <> current_user
$$;

COMMENT ON FUNCTION snowflake_internal_other_role(regclass, oid, boolean) IS 'internal: another role whose code an object could run';
