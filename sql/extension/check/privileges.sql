-- For snowflake_check(): rights on the mark that GRANT ... ON ALL SEQUENCES hands out with
-- the rest.  A role can cause duplicates or an outage with them, and a sequence cannot
-- check its callers as our functions do.

CREATE OR REPLACE FUNCTION snowflake_internal_privilege_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH held AS (
		SELECT oid::regclass::text AS name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
			string_agg(privilege_type, ', ' ORDER BY privilege_type) AS rights
		FROM pg_class, aclexplode(relacl)
		WHERE relname = 'snowflake_mark' AND relnamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake')
			AND privilege_type <> 'SELECT' AND grantee NOT IN (SELECT oid FROM pg_roles WHERE rolsuper)
			AND grantee NOT IN (to_regrole('pg_database_owner'), (SELECT datdba FROM pg_database WHERE datname = current_database()))
		GROUP BY 1, 2)
	SELECT 'warning', name, format('%s has %s on it', role, rights),
		format('REVOKE %s ON SEQUENCE %s FROM %s;', rights, name, role)
	FROM held
$$;

COMMENT ON FUNCTION snowflake_internal_privilege_problems() IS 'internal: rights that ordinary roles should not have';
