-- Open the objects that now check their callers themselves.  Some of them are missing in 1.0.
--
-- GRANT would record the user's own grants as initial ones, and so keep them out of
-- dumps.  So we edit the present privileges and the initial ones alike.  Only PUBLIC and
-- pg_monitor gain or lose a right, and pg_shdepend records neither.  Where the user took
-- the claims away from pg_monitor, they stay closed.

DO $$
DECLARE
	object record;
	script_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
	SET LOCAL search_path = pg_catalog, pg_temp;
	FOR object IN
		SELECT oid, proname, makeaclitem(0, proowner, 'EXECUTE', false) AS everyone,
			makeaclitem('pg_monitor'::regrole, proowner, 'EXECUTE', false) AS monitor
		FROM pg_proc
		WHERE proname IN ('snowflake_reset_mark', 'snowflake_accept_copy', 'snowflake_claims') AND pronargs = 0
			AND pronamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake')
	LOOP
		UPDATE pg_proc SET proacl = object.everyone || array_remove(array_remove(proacl, object.monitor), object.everyone)
		WHERE oid = object.oid AND proacl IS NOT NULL AND (proname <> 'snowflake_claims' OR object.monitor = ANY (proacl));
		UPDATE pg_init_privs SET initprivs = object.everyone || array_remove(array_remove(initprivs, object.monitor), object.everyone)
		WHERE (classoid, objoid) = ('pg_proc'::regclass, object.oid);
	END LOOP;

	FOR object IN
		SELECT oid, makeaclitem(0, relowner, 'SELECT', false) AS everyone,
			makeaclitem('pg_monitor'::regrole, relowner, 'SELECT', false) AS monitor
		FROM pg_class
		WHERE relname = 'snowflake_claims' AND relnamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake')
	LOOP
		UPDATE pg_class SET relacl = array_replace(array_remove(relacl, object.everyone), object.monitor, object.everyone)
		WHERE oid = object.oid AND object.monitor = ANY (relacl);
		UPDATE pg_init_privs SET initprivs = array_replace(array_remove(initprivs, object.everyone), object.monitor, object.everyone)
		WHERE (classoid, objoid) = ('pg_class'::regclass, object.oid) AND object.monitor = ANY (initprivs);
	END LOOP;
	PERFORM set_config('search_path', script_path, true);
END
$$;
