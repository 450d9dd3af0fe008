-- Everything that makes up the extension, as sorted lines without OIDs.
SET search_path = pg_catalog;

WITH member AS (
	SELECT classid, objid FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake')
), definition (classid, objid, text) AS (
	SELECT tableoid, oid, concat_ws(' ', pg_get_functiondef(oid), proacl, proowner::regrole) FROM pg_proc
	WHERE oid IN (SELECT objid FROM member)
	UNION ALL
	SELECT tableoid, oid, concat_ws(' ', pg_get_viewdef(oid), relacl, reloptions, relowner::regrole,
		(SELECT array_agg(attname || ' ' || atttypid::regtype ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid),
		(SELECT to_jsonb(s) - 'seqrelid' FROM pg_sequence s WHERE seqrelid = c.oid))
	FROM pg_class c WHERE oid IN (SELECT objid FROM member)
	UNION ALL
	SELECT tableoid, oid, (to_jsonb(t) - '{oid,typnamespace,typrelid,typelem,typarray}'::text[])::text FROM pg_type t
	UNION ALL
	SELECT tableoid, oid, concat_ws(' ', oprcode, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin,
		oprcanhash, oprcanmerge)
	FROM pg_operator
	UNION ALL
	SELECT tableoid, oid, concat_ws(' ', castfunc::regprocedure, castcontext, castmethod) FROM pg_cast
)
SELECT concat_ws(E'\n\t', pg_describe_object(classid, objid, 0), text,
	(SELECT description FROM pg_description WHERE (classoid, objoid) = (classid, objid)),
	(SELECT initprivs FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid)),
	(SELECT array_agg(pg_describe_object(refclassid, refobjid, refobjsubid) ORDER BY pg_describe_object(refclassid, refobjid, refobjsubid))
	 FROM pg_depend d WHERE (d.classid, d.objid) = (member.classid, member.objid)))
FROM member LEFT JOIN definition USING (classid, objid)
UNION ALL
SELECT concat_ws(' ', extversion, extrelocatable, extconfig::regclass[], extcondition)
FROM pg_extension WHERE extname = 'snowflake'
ORDER BY 1;
