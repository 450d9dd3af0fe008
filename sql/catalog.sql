\i test/prelude.sql
CREATE TEMP VIEW members AS
	SELECT classid, objid FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake');

-- Everything has a comment, but for the types that views and arrays imply.
SELECT pg_describe_object(classid, objid, 0) AS uncommented FROM members
WHERE obj_description(objid, classid::regclass::name) IS NULL
	AND objid NOT IN (SELECT oid FROM pg_type WHERE typrelid <> 0 OR typelem <> 0);

-- These are all the functions that are not IMMUTABLE STRICT PARALLEL SAFE.
SELECT proname, provolatile, proisstrict, proparallel FROM pg_proc JOIN members ON oid = objid
WHERE classid = 'pg_proc'::regclass AND proname !~ '_internal_'
	AND (provolatile, proisstrict, proparallel) <> ('i', true, 's') ORDER BY 1;

-- Those that need a restart do so only when the library is preloaded.
LOAD 'snowflake';
SELECT name, boot_val, unit, CASE WHEN name !~ 'source|network' THEN context END AS context
FROM pg_settings WHERE name LIKE 'snowflake.%' ORDER BY 1;

-- It works from any schema, whatever the search path.
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION snowflake CASCADE;
CREATE SCHEMA "Odd %s.one";
CREATE EXTENSION snowflake SCHEMA "Odd %s.one";
CREATE TABLE odd (id serial PRIMARY KEY);
SET LOCAL search_path = '';
SET LOCAL client_min_messages = error;
SELECT count(*) > 0 AS converted FROM "Odd %s.one".snowflake_convert('public.odd', 'id');
INSERT INTO public.odd DEFAULT VALUES RETURNING "Odd %s.one".snowflake_shard(id);
SELECT ready, (SELECT count(*) FROM "Odd %s.one".snowflake_check()) FROM "Odd %s.one".snowflake_status;
ROLLBACK;
