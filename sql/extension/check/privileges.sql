-- For snowflake_check(): rights that GRANT ... ON ALL FUNCTIONS or SEQUENCES
-- hands out with the rest, and with which a role can cause duplicates or an outage.

CREATE OR REPLACE FUNCTION snowflake_internal_privilege_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH home AS (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake'),
	guarded (kind, name, acl) AS (
		SELECT 'FUNCTION', oid::regprocedure::text, proacl FROM pg_proc
		WHERE proname IN ('snowflake_reset_mark', 'snowflake_accept_copy') AND pronargs = 0 AND pronamespace = (TABLE home)
		UNION ALL
		SELECT 'SEQUENCE', oid::regclass::text, relacl FROM pg_class
		WHERE relname = 'snowflake_mark' AND relnamespace = (TABLE home)),
	held AS (
		SELECT kind, name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
			string_agg(privilege_type, ', ' ORDER BY privilege_type) AS rights
		FROM guarded, aclexplode(acl)
		WHERE privilege_type <> 'SELECT' AND grantee NOT IN (SELECT oid FROM pg_roles WHERE rolsuper)
			AND (kind = 'FUNCTION' OR grantee NOT IN (
				'pg_database_owner'::regrole, (SELECT datdba FROM pg_database WHERE datname = current_database())))
		GROUP BY 1, 2, 3)
	SELECT 'warning', name, format('%s has %s on it', role, rights),
		format('REVOKE %s ON %s %s FROM %s;', rights, kind, name, role)
	FROM held
$$;

COMMENT ON FUNCTION snowflake_internal_privilege_problems() IS 'internal: rights that ordinary roles should not have';
