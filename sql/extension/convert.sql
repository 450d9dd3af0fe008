-- Converting.  The function checks, then lists its statements, then runs them.

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name,
	layout snowflake_layout DEFAULT 'standard', dry_run boolean DEFAULT false)
	RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake');
	label text := format('%s.%s', tbl, quote_ident(col));
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	target record;
	family oid[];			-- the table, its partitions and its children
	narrow pg_attribute[];	-- the columns to widen
	identities oid[];		-- the sequences that DROP IDENTITY will remove
	obstacles text;
	ways_out text;
	highest bigint;
	next_id bigint;
	fitting text;
	seq record;
	steps text[] := '{}';
	step text;
BEGIN
	IF num_nulls(tbl, col, layout, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING
			MESSAGE = 'table, column, layout and dry_run must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	END IF;

	SELECT a.*,
		substring(pg_get_expr(adbin, adrelid) FROM 'snowflake_nextval[(]''([^'']*)''') AS old_layout
	INTO target
	FROM pg_attribute a LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
	WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
	IF NOT FOUND THEN
		RAISE undefined_column USING MESSAGE = format('table %s has no column "%s"', tbl, col),
			HINT = format('Give the name in its exact case, without double quotes: one of %s.',
				(SELECT string_agg(quote_literal(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
	ELSIF target.old_layout = layout::text AND target.attlen = 8 THEN
		RETURN;
	ELSIF target.old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, target.old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF target.attinhcount > 0 THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is inherited', label),
			HINT = 'Convert the topmost parent table, which converts this one too.';
	ELSIF target.attgenerated <> '' THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is a generated column', label),
			HINT = 'Run ALTER TABLE ... DROP EXPRESSION first.';
	ELSIF NOT EXISTS (
		SELECT FROM pg_type WHERE oid = target.atttypid AND coalesce(nullif(typbasetype, 0), oid)
			= ANY (ARRAY['smallint', 'int', 'bigint', home || '.snowflake_id']::regtype[]))
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('column %s has type %s, which is not an integer', label, target.atttypid::regtype),
			HINT = 'Change its type to bigint first, or add a bigint column and convert that.';
	END IF;

	IF NOT dry_run THEN
		EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tbl);
	END IF;

	WITH RECURSIVE below (rel) AS (
		SELECT tbl::oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = rel)
	SELECT array_agg(rel) INTO family FROM below;

	identities := ARRAY(
		SELECT objid FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
		WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
			AND attrelid = ANY (family) AND attname = col);

	-- Ids flow down foreign keys, and a column has one type throughout a hierarchy.
	WITH RECURSIVE reached (rel, name) AS (
		SELECT tbl::oid, col COLLATE "C"
		UNION
		SELECT next.* FROM reached, LATERAL (
			SELECT conrelid, referring.attname
			FROM pg_constraint, unnest(confkey, conkey) AS pair (referred, refers),
				pg_attribute referred, pg_attribute referring
			WHERE confrelid = rel
				AND (referred.attrelid, referred.attnum, referred.attname) = (rel, pair.referred, name)
				AND (referring.attrelid, referring.attnum) = (conrelid, pair.refers)
			UNION ALL
			SELECT attrelid, attname
			FROM pg_inherits JOIN pg_attribute ON attrelid IN (inhrelid, inhparent)
			WHERE rel IN (inhrelid, inhparent) AND attname = name) next)
	SELECT array_agg(a) INTO narrow
	FROM reached JOIN pg_attribute a ON (attrelid, attname) = (rel, name)
	WHERE attlen IN (2, 4);

	WITH widened AS (
		SELECT *, format('%s.%I', attrelid::regclass, attname) AS name FROM unnest(narrow)),
	obstacle (fact, way_out) AS (
		SELECT format('%s depends on %s', pg_describe_object(classid, objid, 0), name),
			'Drop what depends on a column, convert, and create it again.'
		FROM widened JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
		WHERE refclassid = 'pg_class'::regclass AND classid = ANY (
			'{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[])
		UNION
		SELECT format('generated %s depends on %s', pg_describe_object(refclassid, adrelid, adnum), name),
			'Drop what depends on a column, convert, and create it again.'
		FROM widened JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
			JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
		WHERE refclassid = 'pg_class'::regclass AND adnum <> attnum
		UNION
		SELECT format('%s is in a partition key', name),
			'Copy the rows into a new table with a bigint partition key, and convert then.'
		FROM widened JOIN pg_depend ON (objid, objsubid) = (attrelid, attnum)
		WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
		UNION
		SELECT format('%s has domain %s', name, atttypid::regtype),
			'Change such a column to bigint, or to a domain over bigint, first.'
		FROM widened WHERE atttypid NOT IN ('smallint'::regtype, 'int'::regtype)
		UNION
		SELECT format('%s belongs to a table of type %s', name, reloftype::regtype),
			'Run ALTER TABLE ... NOT OF first.'
		FROM widened JOIN pg_class c ON c.oid = attrelid WHERE reloftype <> 0
		UNION
		SELECT format('%s.%I stores rows of %s', stored.attrelid::regclass, stored.attname, typrelid::regclass),
			'Change a column that stores a table''s rows to another type first.'
		FROM widened JOIN pg_type t ON typrelid = widened.attrelid
			JOIN pg_attribute stored ON stored.atttypid IN (t.oid, typarray)
			JOIN pg_class c ON c.oid = stored.attrelid AND relkind IN ('r', 'p', 'm')
		UNION
		SELECT format('%s depends on identity sequence %s',
				pg_describe_object(classid, objid, 0), refobjid::regclass),
			'Drop what depends on an identity''s sequence, or point it at another one.'
		FROM pg_depend
		WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (identities)
			AND classid <> 'pg_attrdef'::regclass
		UNION
		SELECT format('%s belongs to role %s', oid::regclass, relowner::regrole),
			'Convert as a role that has the rights of every table''s owner.'
		FROM pg_class
		WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (
			SELECT unnest(family) UNION SELECT attrelid FROM widened UNION
			SELECT adrelid FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
			WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (identities)))
	SELECT string_agg(replace(fact, 'rule _RETURN on ', ''), E'\n' ORDER BY fact COLLATE "C"),
		string_agg(DISTINCT way_out COLLATE "C", E'\n')
	INTO obstacles, ways_out FROM obstacle;
	IF obstacles IS NOT NULL THEN
		RAISE feature_not_supported USING MESSAGE = format('cannot convert column %s', label),
			DETAIL = obstacles, HINT = ways_out;
	END IF;

	-- Drawing an id also proves that inserts will work.  A dry run draws none.
	EXECUTE format('SELECT max(%I)::bigint FROM %s', col, tbl) INTO highest;
	EXECUTE format(CASE WHEN dry_run THEN 'SELECT %s.snowflake_max_id(clock_timestamp(), $1)'
		ELSE 'SELECT %s.snowflake_nextval($1, NULL::int)' END, home) INTO next_id USING layout;
	IF highest >= next_id THEN
		EXECUTE format($q$
			SELECT string_agg(preset::text, ', ') FROM unnest($1::%1$s.snowflake_layout[]) preset
			WHERE %1$s.snowflake_max_id(clock_timestamp(), preset) >= $2$q$, home)
			INTO fitting USING '{standard, twitter, discord, instagram, sonyflake, sonyflake_v2,
				mastodon, pgedge, js53}', highest;
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('column %s has id %s, above what layout "%s" would issue now', label, highest, layout),
			DETAIL = 'New ids would sort before it, and could one day collide with it.',
			HINT = coalesce('These presets would fit: ' || fitting || '.',
				'No preset would fit. Use a custom layout with an earlier epoch, or renumber the highest rows.');
	END IF;

	IF target.attidentity = 'a' THEN
		RAISE WARNING 'column % loses GENERATED ALWAYS', label USING
			DETAIL = 'A default does not stop INSERT or UPDATE from giving an id of its own.',
			HINT = 'To forbid that, grant INSERT and UPDATE on the other columns only.';
	END IF;

	FOR seq IN
		WITH key AS (
			SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = ANY (family) AND attname = col),
		defaults AS (
			SELECT refobjid AS seqrelid, adrelid, attname, pg_get_expr(adbin, adrelid) AS expression,
				(adrelid, adnum) IN (TABLE key) AS ours
			FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE refclassid = 'pg_class'::regclass),
		owned AS (
			SELECT objid AS seqrelid, refobjid::regclass AS holder FROM pg_depend
			WHERE classid = 'pg_class'::regclass AND refclassid = classid
				AND (refobjid, refobjsubid) IN (TABLE key))
		SELECT s.*, seqrelid::regclass AS name, holder, relnamespace, relowner, relacl, others.*
		FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid LEFT JOIN owned USING (seqrelid),
			LATERAL (
				SELECT string_agg(format('%s.%I', adrelid::regclass, attname), ', '
						ORDER BY adrelid, attname) AS sharers,
					array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', adrelid::regclass,
						attname, expression) || no_rewrite ORDER BY adrelid, attname) AS rebinding
				FROM defaults d WHERE d.seqrelid = s.seqrelid AND NOT ours) others
		WHERE holder IS NOT NULL OR seqrelid IN (SELECT seqrelid FROM defaults WHERE ours)
		ORDER BY seqrelid
	LOOP
		IF seq.sharers IS NOT NULL THEN
			RAISE NOTICE 'sequence % is kept for %', seq.name, seq.sharers USING
				DETAIL = format('It will no longer supply %s.', label);
		END IF;

		IF seq.seqrelid <> ALL (identities) THEN
			-- Functions may use it by name, so it stays.  Tools must not take it for the column's.
			IF seq.holder IS NOT NULL THEN
				steps := steps || format(
					'ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', seq.name);
			END IF;
			CONTINUE;
		END IF;

		-- An identity takes its sequence with it, so the sharers get a copy of the same name.
		IF seq.sharers IS NOT NULL THEN
			steps := steps || ARRAY[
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
				|| seq.rebinding;
		END IF;
		steps := steps || (format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', seq.holder, col) || no_rewrite);
	END LOOP;

	-- One statement a table, so one rewrite.  Partitions and children follow their parent.
	steps := steps || ARRAY(
		SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
			attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
		FROM unnest(narrow) WHERE attinhcount = 0
		GROUP BY attrelid ORDER BY attrelid <> tbl, attrelid);
	steps := steps || (format(
		'ALTER TABLE %1$s ALTER COLUMN %2$I SET DEFAULT %3$s.snowflake_nextval(%4$L::%3$s.snowflake_layout)',
		tbl, col, home, layout) || no_rewrite);

	FOREACH step IN ARRAY steps LOOP
		IF NOT dry_run THEN
			EXECUTE step;
		END IF;
		RETURN NEXT step;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout, boolean)
	IS 'move a column to snowflake ids, keeping those it has, and list the statements';
