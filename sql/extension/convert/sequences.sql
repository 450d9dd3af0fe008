-- The steps that part columns from their sequences.  "family" is the keys, with
-- their inherited copies.

CREATE OR REPLACE FUNCTION snowflake_internal_sequence_steps(family pg_attribute[]) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	seq record;
	kept text[];
BEGIN
	FOR seq IN
		WITH key AS (SELECT attrelid, attnum, attname FROM unnest(family)),
		defaults AS (
			SELECT refobjid AS seqrelid, adrelid, attname, adbin, (adrelid, adnum) IN (SELECT attrelid, attnum FROM key) AS ours
			FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE refclassid = 'pg_class'::regclass AND refobjsubid = 0),
		owned AS (
			SELECT objid AS seqrelid, attrelid::regclass AS holder, attname AS col, deptype = 'i' AS is_identity
			FROM key JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
			WHERE classid = 'pg_class'::regclass AND refclassid = classid),
		others AS (
			SELECT seqrelid, string_agg(format('%s.%I', adrelid::regclass, attname), ', ' ORDER BY adrelid, attname) AS sharers,
				array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', adrelid::regclass,
					attname, pg_get_expr(adbin, adrelid)) || no_rewrite ORDER BY adrelid, attname) AS rebinding
			FROM defaults WHERE NOT ours GROUP BY seqrelid)
		SELECT s.*, seqrelid::regclass AS name, holder, col, is_identity, relnamespace, relowner, relacl, sharers, rebinding
		FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid LEFT JOIN owned USING (seqrelid) LEFT JOIN others USING (seqrelid)
		WHERE holder IS NOT NULL OR seqrelid IN (SELECT seqrelid FROM defaults WHERE ours)
		ORDER BY seqrelid
	LOOP
		IF seq.sharers IS NOT NULL THEN
			RAISE NOTICE 'sequence % is kept for %', seq.name, seq.sharers USING
				DETAIL = 'It will no longer supply the converted columns.';
		END IF;
		IF seq.is_identity IS NOT TRUE OR seq.sharers IS NOT NULL THEN
			kept := array_append(kept, seq.name::text);
		END IF;

		IF seq.is_identity IS NOT TRUE THEN
			-- Functions may use it by name, so it stays.  Tools must not take it for the column's.
			IF seq.holder IS NOT NULL THEN
				RETURN NEXT format('ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', seq.name);
			END IF;
			CONTINUE;
		END IF;

		-- An identity takes its sequence with it, so the sharers get a copy of the same name.
		IF seq.sharers IS NOT NULL THEN
			RETURN QUERY SELECT unnest(ARRAY[
				format('ALTER SEQUENCE %s RENAME TO %I', seq.name, 'snowflake_old_' || seq.seqrelid) || no_rewrite,
				format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s;',
					seq.name, seq.seqtypid::regtype, seq.seqincrement, seq.seqmin, seq.seqmax, seq.seqstart,
					seq.seqcache, CASE WHEN seq.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
				format('SELECT pg_catalog.setval(%L, last_value, is_called) FROM %s.%I;',
					seq.name, seq.relnamespace::regnamespace, 'snowflake_old_' || seq.seqrelid),
				format('ALTER SEQUENCE %s OWNER TO %s', seq.name, seq.relowner::regrole) || no_rewrite]
				|| ARRAY(
					SELECT format('GRANT %s ON SEQUENCE %s TO %s%s;', privilege_type, seq.name,
						CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
						CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
					FROM aclexplode(seq.relacl) WHERE grantee <> seq.relowner)
				|| seq.rebinding);
		END IF;
		RETURN NEXT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', seq.holder, seq.col) || no_rewrite;
	END LOOP;

	IF kept IS NOT NULL THEN
		RAISE WARNING 'the old sequences still hand out small numbers to whoever calls them' USING
			DETAIL = format('They are %s.', array_to_string(kept, ', ')),
			HINT = 'Drop each that nothing else needs, so that such callers fail. Hibernate''s SEQUENCE strategy is one.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_sequence_steps(pg_attribute[])
	IS 'internal: the statements that part columns from their sequences';
