-- The statements of a conversion, in order.

CREATE OR REPLACE FUNCTION snowflake_internal_steps(keys pg_attribute[], narrow pg_attribute[], views regclass[],
	layout snowflake_layout) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- An ORM that compares defaults expects the call without an argument.
	argument text := CASE WHEN layout::text <> 'standard' THEN format('%L::%s.snowflake_layout', layout, '@extschema@') END;
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	old record;
	parting text[];		-- what happens to the old sequences before the keys get their new defaults
	dropping text[];	-- and what happens to them afterwards
	recreating text[] := ARRAY(
		SELECT step FROM unnest(views) WITH ORDINALITY v (view, place), @extschema@.snowflake_internal_view_steps(view) WITH ORDINALITY s
		ORDER BY stage, place, s.ordinality);
BEGIN
	FOR old IN
		SELECT o.*, s.*, relnamespace, relowner, relacl
		FROM @extschema@.snowflake_internal_sequences(@extschema@.snowflake_internal_family(keys)) o
			JOIN pg_sequence s ON seqrelid = seq JOIN pg_class c ON c.oid = seq
		ORDER BY seqrelid
	LOOP
		-- An identity takes its sequence with it, so the other columns get a copy of the same name.
		IF old.is_identity AND old.kept_for <> '{}' THEN
			parting := parting || ARRAY[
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
				|| ARRAY(SELECT unnest(old.rebinding) || no_rewrite);
		END IF;

		IF old.is_identity THEN
			parting := parting || (format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', old.owner_table, old.owner_column) || no_rewrite);
		ELSIF old.kept_for = '{}' THEN
			dropping := dropping || format('DROP SEQUENCE %s;', old.seq);
		ELSIF old.owner_table IS NOT NULL THEN
			-- Tools must no longer take the sequence for the key's.
			parting := parting || format('ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', old.seq);
		END IF;
	END LOOP;

	-- The views are dropped first, starting with the outermost.  Queries lock them in that order too, and so cannot deadlock with us.
	RETURN ARRAY(
			SELECT format('DROP RULE %I ON %s;', rulename, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite ON ev_class = view
			WHERE ev_type <> '1' ORDER BY place DESC, rulename)
		|| ARRAY(
			SELECT format('DROP %sVIEW %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC)
		|| parting
		-- Each table gets one statement, so that it is rewritten once.  Partitions and children follow their parent.
		|| ARRAY(
			SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
				attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
			FROM unnest(narrow) WHERE attinhcount = 0
			GROUP BY attrelid ORDER BY attrelid NOT IN (SELECT attrelid FROM unnest(keys)), attrelid)
		|| ARRAY(
			SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.snowflake_next_id(%s); -- no rewrite; ACCESS EXCLUSIVE lock',
				attrelid::regclass, attname, '@extschema@', argument)
			FROM unnest(keys))
		|| dropping
		-- A widened column has lost its statistics.
		|| ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid IN (SELECT attrelid FROM unnest(narrow)) AND NOT relispartition AND relkind <> 'f' ORDER BY oid)
		|| recreating;
END
$$;

COMMENT ON FUNCTION snowflake_internal_steps(pg_attribute[], pg_attribute[], regclass[], snowflake_layout)
	IS 'internal: the statements of a conversion';
