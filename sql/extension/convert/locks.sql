-- A conversion holds a lock on every object that it creates, changes or drops, until it commits.  One that
-- overflowed the server's lock table would fail late, after blocking all its tables.  So count the locks first.

CREATE OR REPLACE FUNCTION snowflake_internal_check_locks(tbls regclass[], cols name[], label text) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	keys pg_attribute[] := ARRAY(SELECT a FROM unnest(tbls, cols) given (tbl, col) JOIN pg_attribute a ON (attrelid, attname) = (tbl, col));
	family pg_attribute[] := @extschema@.snowflake_internal_family(keys);
	narrow pg_attribute[] := ARRAY(SELECT a FROM unnest(@extschema@.snowflake_internal_id_columns(keys)) a WHERE attlen IN (2, 4));
	needed bigint;
	held bigint := (SELECT count(*) FROM pg_locks WHERE NOT fastpath);
	-- The lock table has max_locks_per_transaction entries for each of these, and any transaction may use them all.
	shares bigint := (
		SELECT sum(current_setting(name)::int) FROM unnest(ARRAY[
			'max_connections', 'max_worker_processes', 'max_wal_senders', 'max_prepared_transactions',
			CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'autovacuum_worker_slots' ELSE 'autovacuum_max_workers' END]) name);
	room bigint := shares * current_setting('max_locks_per_transaction')::int - held;
BEGIN
	WITH touched (rel, rewritten) AS (
		SELECT rel, bool_or(rewritten) FROM (
			SELECT attrelid, false FROM unnest(family)
			UNION ALL SELECT attrelid, true FROM unnest(narrow)
			UNION ALL SELECT unnest(@extschema@.snowflake_internal_views(narrow))::oid, true
		) each (rel, rewritten)
		GROUP BY rel),
	-- What depends on a widened column is dropped and created again.
	rebuilt AS (
		SELECT DISTINCT classid, objid FROM unnest(narrow), LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d)
	SELECT sum(locks) INTO needed FROM (
		-- A rewrite makes a transient table with its types, and replaces the TOAST table and its index.
		SELECT 1 + (SELECT count(*) FROM pg_index WHERE indrelid = rel) * CASE relkind WHEN 'm' THEN 2 ELSE 1 END
			+ CASE WHEN NOT rewritten THEN 0 WHEN relkind = 'm' THEN 8 ELSE 5 END
			+ CASE WHEN rewritten AND reltoastrelid <> 0 THEN CASE relkind WHEN 'm' THEN 6 ELSE 4 END ELSE 0 END
		FROM touched JOIN pg_class ON oid = rel
		UNION ALL
		-- Each key loses a sequence, and a default in each partition.  Reading the catalogs takes some locks too.
		SELECT 100 + cardinality(keys) + cardinality(family)
		UNION ALL
		-- A foreign key has four triggers, and is created again once for each of its ends.
		SELECT CASE contype WHEN 'f' THEN 11 WHEN 'p' THEN 2 WHEN 'u' THEN 2 ELSE 1 END
		FROM rebuilt LEFT JOIN pg_constraint c ON (c.tableoid, c.oid) = (classid, objid)) parts (locks);

	IF needed > room THEN
		RAISE configuration_limit_exceeded USING
			MESSAGE = format('cannot convert %s within max_locks_per_transaction = %s', label, current_setting('max_locks_per_transaction')),
			DETAIL = format('The conversion takes about %s locks, and the server has room for %s.', needed, greatest(room, 0)),
			-- The setting leaves a quarter more, for other sessions.
			HINT = format('Run ALTER SYSTEM SET max_locks_per_transaction = %s and restart, on each standby first. '
				'Or convert fewer tables in each transaction.', ceil(1.25 * (needed + held) / shares / 16) * 16);
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_check_locks(regclass[], name[], text)
	IS 'internal: refuse a conversion that would overflow the lock table';
