-- The keys' old sequences.  "family" is the keys, with their inherited copies.

-- A sequence is kept if another column uses or owns it, or if it belongs to an extension.  Any other is
-- dropped, so that whoever still calls it fails.  "rebinding" sets the other columns' defaults again.
CREATE OR REPLACE FUNCTION snowflake_internal_sequences(family pg_attribute[])
	RETURNS TABLE (seq regclass, owner_table regclass, owner_column name, is_identity boolean, kept_for text[], rebinding text[])
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH key AS (SELECT attrelid, attnum FROM unnest(family)),
	use AS (
		SELECT link.*, attname, (rel, num) IN (TABLE key) AS of_key
		FROM (SELECT refobjid, adrelid, adnum, NULL, adbin FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				WHERE refclassid = 'pg_class'::regclass
				UNION ALL
				SELECT objid, refobjid, refobjsubid, deptype, NULL FROM pg_depend
				WHERE classid = 'pg_class'::regclass AND refclassid = classid) link (seq, rel, num, ownership, expression)
			JOIN pg_sequence ON seqrelid = seq JOIN pg_attribute ON (attrelid, attnum) = (rel, num))
	SELECT seq::regclass, (min(rel) FILTER (WHERE of_key AND ownership IS NOT NULL))::regclass,
		(min(attname) FILTER (WHERE of_key AND ownership IS NOT NULL))::name, bool_or(of_key AND ownership = 'i') IS TRUE,
		array_agg(DISTINCT format('%s.%I', rel::regclass, attname)) FILTER (WHERE NOT of_key)
			|| ARRAY(
				SELECT pg_describe_object(refclassid, refobjid, 0) FROM pg_depend
				WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'e')),
		array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', rel::regclass, attname, pg_get_expr(expression, rel))
			ORDER BY rel, attname) FILTER (WHERE NOT of_key)
	FROM use WHERE seq IN (SELECT seq FROM use WHERE of_key) GROUP BY seq
$$;

-- The steps of stage 1 come before the keys get their new defaults, and those of stage 2 after.
CREATE OR REPLACE FUNCTION snowflake_internal_sequence_steps(family pg_attribute[]) RETURNS TABLE (stage int, step text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	old record;
BEGIN
	FOR old IN
		SELECT o.*, s.*, relnamespace, relowner, relacl
		FROM @extschema@.snowflake_internal_sequences(family) o JOIN pg_sequence s ON seqrelid = seq JOIN pg_class c ON c.oid = seq
		ORDER BY seqrelid
	LOOP
		-- An identity takes its sequence with it, so the other columns get a copy of the same name.
		IF old.is_identity AND old.kept_for <> '{}' THEN
			RETURN QUERY SELECT 1, unnest(ARRAY[
				format('ALTER SEQUENCE %s RENAME TO %I', old.seq, 'snowflake_old_' || old.seqrelid) || no_rewrite,
				format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s;',
					old.seq, old.seqtypid::regtype, old.seqincrement, old.seqmin, old.seqmax, old.seqstart,
					old.seqcache, CASE WHEN old.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
				format('SELECT pg_catalog.setval(%L, last_value, is_called) FROM %s.%I;',
					old.seq, old.relnamespace::regnamespace, 'snowflake_old_' || old.seqrelid),
				format('ALTER SEQUENCE %s OWNER TO %s', old.seq, old.relowner::regrole) || no_rewrite]
				|| ARRAY(
					SELECT format('GRANT %s ON SEQUENCE %s TO %s%s;', privilege_type, old.seq,
						CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
						CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
					FROM aclexplode(old.relacl) WHERE grantee <> old.relowner)
				|| ARRAY(SELECT unnest(old.rebinding) || no_rewrite));
		END IF;

		IF old.is_identity THEN
			RETURN QUERY SELECT 1, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', old.owner_table, old.owner_column) || no_rewrite;
		ELSIF old.kept_for = '{}' THEN
			RETURN QUERY SELECT 2, format('DROP SEQUENCE %s;', old.seq);
		ELSIF old.owner_table IS NOT NULL THEN
			-- Tools must no longer take the sequence for the key's.
			RETURN QUERY SELECT 1, format('ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', old.seq);
		END IF;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_sequences(pg_attribute[]) IS 'internal: the sequences that columns use or own';
COMMENT ON FUNCTION snowflake_internal_sequence_steps(pg_attribute[])
	IS 'internal: the statements that part columns from their sequences';
