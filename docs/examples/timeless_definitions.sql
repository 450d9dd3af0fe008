-- Lists what decodes times and reads a column whose ids may hold none.  Run it as a role that can read every row.
WITH decoder AS (
    SELECT oid FROM pg_proc
    WHERE proname IN ('snowflake_timestamp', 'snowflake_decode') OR prosrc ~* '\msnowflake_(timestamp|decode)\M'
        OR pg_get_function_sqlbody(oid) ~ '\msnowflake_(timestamp|decode)\M'),
stored AS (
    SELECT DISTINCT classid, objid FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid IN (TABLE decoder)),
-- The bigint columns that each reads.  The dependency of a partition key runs the other way.
reading AS MATERIALIZED (
    SELECT classid, objid, attrelid::regclass AS tbl, attname AS col
    FROM stored s, LATERAL (
            SELECT refobjid, refobjsubid FROM pg_depend WHERE (classid, objid, refclassid) = (s.classid, s.objid, 'pg_class'::regclass)
            UNION SELECT objid, objsubid FROM pg_depend WHERE (classid, objid, deptype) = (s.classid, s.objid, 'i')) used (rel, num)
        JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
        JOIN pg_class c ON c.oid = attrelid
        JOIN pg_type t ON t.oid = atttypid
        JOIN pg_proc sender ON sender.oid = typsend
    WHERE prosrc = 'int8send' AND attgenerated = '' AND relpersistence <> 't' AND relispopulated),
timeless AS MATERIALIZED (
    SELECT * FROM (SELECT DISTINCT tbl, col FROM reading OFFSET 0) columns
    WHERE query_to_xml(format('SELECT FROM %s WHERE %I::bigint < 1099511627776 LIMIT 1', tbl, col), false, false, '')::text ~ '<row')
SELECT CASE WHEN (classid, objid) = ('pg_class'::regclass, tbl) THEN 'the partition key of ' ELSE '' END
        || replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', '') AS object, tbl, col
FROM reading JOIN timeless USING (tbl, col)
ORDER BY 1, 2, 3
