-- The columns that a conversion is asked for.

-- One row if a column draws from a sequence and does nothing more.  A dump may have lost
-- a serial's ownership of its sequence, so the default decides.
--
-- A default such as nextval('users_seq'::text) looks its sequence up at each insert, and the catalogs record no
-- dependency.  "late_bound" is then the sequence of that name in the table's schema, or else the only one of that name.
CREATE OR REPLACE FUNCTION snowflake_internal_serial(rel oid, num smallint) RETURNS TABLE (late_bound oid)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH call AS MATERIALIZED (
		SELECT d.tableoid, d.oid, relnamespace AS home, pg_get_expr(adbin, 0) AS expression
		FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) JOIN pg_class c ON c.oid = adrelid
		WHERE (adrelid, adnum) = (rel, num) AND attgenerated = '')
	SELECT NULL::oid FROM pg_attribute WHERE (attrelid, attnum) = (rel, num) AND attidentity <> ''
	UNION ALL
	SELECT NULL FROM call JOIN pg_depend ON (classid, objid) = (call.tableoid, call.oid)
	WHERE (refclassid, refobjsubid) = ('pg_class'::regclass, 0) AND expression = format('nextval(%L::regclass)', refobjid::regclass)
	UNION ALL
	SELECT (
		SELECT coalesce(min(c.oid) FILTER (WHERE relnamespace = home), CASE count(*) WHEN 1 THEN min(c.oid) END)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind = 'S' AND relname IN (name::name, split_part(name, '.', -1)::name) AND name IN (relname, nspname || '.' || relname))
	FROM call, split_part(expression, '''', 2) literal,
		LATERAL (SELECT CASE WHEN literal LIKE '%"%' THEN replace(literal, '"', '') ELSE lower(literal COLLATE "C") END) spelled (name)
	WHERE expression IN (format('nextval((%L::text)::regclass)', literal), format('nextval((%L::character varying)::regclass)', literal))
$$;

-- The keys that snowflake_convert_schema() takes.  A notice names the other columns that use a sequence.
CREATE OR REPLACE FUNCTION snowflake_internal_serial_keys(schema regnamespace, layout snowflake_layout, exclude regclass[],
	OUT tbls regclass[], OUT cols name[])
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	stray regclass;
	passed_over text[];
BEGIN
	IF num_nulls(schema, layout, exclude) > 0 OR EXISTS (SELECT FROM unnest(exclude) tbl WHERE tbl IS NULL) THEN
		RAISE null_value_not_allowed USING MESSAGE = 'schema, layout and the tables to exclude must not be null',
			HINT = 'Name them, as in snowflake_convert_schema(''public'', exclude => ''{countries}'').';
	END IF;

	-- The search path may have found a namesake, and then the table that was meant would be converted.
	SELECT tbl INTO stray FROM unnest(exclude) tbl
	WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relnamespace = schema AND relkind IN ('r', 'p') AND NOT relispartition);
	IF FOUND THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot exclude %s, which is not a top-level table of schema %s', stray, schema),
			HINT = 'Write each table''s name with its schema. A partition always follows its parent.';
	END IF;

	SELECT array_agg(tbl ORDER BY relname) FILTER (WHERE reason IS NULL), array_agg(attname ORDER BY relname) FILTER (WHERE reason IS NULL),
		array_agg(format('%s.%I %s', tbl, attname, reason) ORDER BY relname, attname) FILTER (WHERE reason IS NOT NULL)
	INTO tbls, cols, passed_over
	FROM (
		SELECT c.oid::regclass AS tbl, relname, attname, CASE
			WHEN EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')
				THEN 'belongs to an extension'
			WHEN (attnum = ANY (conkey)) IS NOT TRUE THEN 'is not a primary key'
			WHEN cardinality(conkey) > 1 THEN 'is part of a composite key'
			WHEN attlen NOT IN (2, 4, 8) THEN 'has type ' || format_type(atttypid, atttypmod)
			WHEN NOT EXISTS (SELECT FROM @extschema@.snowflake_internal_serial(attrelid, attnum))
				THEN 'has a default that is more than a call of nextval()' END AS reason
		FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'
		WHERE relnamespace = schema AND relkind IN ('r', 'p') AND c.oid <> ALL (exclude) AND attinhcount = 0 AND NOT attisdropped
			AND (attidentity <> '' OR atthasdef AND EXISTS (
				SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)
					AND strpos(adbin::text, format(':funcid %s ', 'nextval'::regproc::oid)) > 0 OFFSET 0))) serial;
	IF passed_over IS NOT NULL THEN
		RAISE NOTICE 'some columns keep their sequence' USING DETAIL = array_to_string(passed_over, E'\n'),
			HINT = 'To convert such a column too, name it in snowflake_convert().';
	END IF;
END
$$;

-- Checks one column, and settles its layout.  "generates" is true if its default already draws snowflake ids.
CREATE OR REPLACE FUNCTION snowflake_internal_key(tbl regclass, col name, wanted snowflake_layout, dry_run boolean)
	RETURNS TABLE (key pg_attribute, layout snowflake_layout, generates boolean)
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	label text := format('%s.%s', tbl, quote_ident(col));
	old_layout text;
	is_unreadable boolean;
BEGIN
	IF num_nulls(tbl, col) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table and column must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	ELSIF NOT dry_run THEN
		-- This lock holds off other DDL.  Readers and writers carry on until the first step.
		EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
	END IF;

	SELECT * INTO key FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
	IF NOT FOUND THEN
		RAISE undefined_column USING MESSAGE = format('table %s has no column "%s"', tbl, col),
			HINT = format('Give the name in its exact case, without double quotes: one of %s.',
				(SELECT string_agg(quote_literal(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
	END IF;

	SELECT c.layout::text, source = 'default' INTO old_layout, generates FROM @extschema@.snowflake_columns(tbl, col) c;
	is_unreadable := FOUND AND old_layout IS NULL;
	generates := generates IS TRUE;
	layout := coalesce(wanted::text, old_layout, 'standard');

	IF old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF is_unreadable AND generates THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already draws snowflake ids, in a layout that cannot be told from its default', label),
			HINT = 'To replace that default, drop it first, and pass the layout of the existing ids.';
	ELSIF is_unreadable AND wanted IS NULL THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s refers to snowflake ids whose layout cannot be told', label),
			HINT = 'Pass the layout of those ids.';
	ELSIF layout::text <> 'standard' AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake_layouts') THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('cannot convert column %s, because layout "%s" is not switched on in this database', label, layout),
			HINT = 'Run "CREATE EXTENSION snowflake_layouts;" as the database''s owner.';
	ELSIF generates AND key.attlen = 8 THEN
		NULL;
	ELSIF key.attinhcount > 0 THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is inherited', label),
			HINT = 'Convert the topmost parent table, which converts this one too.';
	ELSIF key.attgenerated <> '' THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is a generated column', label),
			HINT = 'Run ALTER TABLE ... DROP EXPRESSION first.';
	ELSIF NOT EXISTS (
		SELECT FROM pg_type WHERE oid = key.atttypid AND coalesce(nullif(typbasetype, 0), oid)
			= ANY (ARRAY['smallint', 'int', 'bigint', '@extschema@.snowflake_id']::regtype[]))
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('column %s has type %s, which is not an integer', label, key.atttypid::regtype),
			HINT = 'Change its type to bigint first, or add a bigint column and convert that.';
	END IF;
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_serial(oid, smallint) IS 'internal: whether a column is a serial or an identity';
COMMENT ON FUNCTION snowflake_internal_serial_keys(regnamespace, snowflake_layout, regclass[])
	IS 'internal: the serial and identity primary keys of a schema';
COMMENT ON FUNCTION snowflake_internal_key(regclass, name, snowflake_layout, boolean)
	IS 'internal: check a column that is to be converted';
