-- The columns that a conversion is asked for.

CREATE OR REPLACE FUNCTION snowflake_internal_serial_keys(schema regnamespace, layout snowflake_layout,
	OUT tbls regclass[], OUT cols name[])
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF num_nulls(schema, layout) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'schema and layout must not be null',
			HINT = 'Name the schema, as in snowflake_convert_schema(''public'').';
	END IF;

	-- A dump may have lost a serial's ownership of its sequence, so go by the default.
	SELECT array_agg(c.oid::regclass ORDER BY relname), array_agg(attname ORDER BY relname) INTO tbls, cols
	FROM pg_class c
		JOIN pg_index ON indrelid = c.oid AND indisprimary AND indnkeyatts = 1
		JOIN pg_attribute ON (attrelid, attnum) = (c.oid, indkey[0])
		LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
	WHERE relnamespace = schema AND attinhcount = 0 AND attlen IN (2, 4, 8)
		AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')
		AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) IN (
			SELECT format('nextval(%L::regclass)', refobjid::regclass) FROM pg_depend
			WHERE (classid, objid, refclassid) = (d.tableoid, d.oid, c.tableoid)));
END
$$;

-- Checks one column, and settles its layout.  "generates": its default is ours already.
CREATE OR REPLACE FUNCTION snowflake_internal_key(tbl regclass, col name, wanted snowflake_layout, dry_run boolean)
	RETURNS TABLE (key pg_attribute, layout snowflake_layout, generates boolean)
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	label text := format('%s.%s', tbl, quote_ident(col));
	old_layout text;
BEGIN
	IF num_nulls(tbl, col, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, column and dry_run must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	ELSIF NOT dry_run THEN
		-- This holds off other DDL.  Readers and writers carry on until the first step.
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
	generates := generates IS TRUE;
	layout := coalesce(wanted::text, old_layout, 'standard');

	IF old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF generates AND key.attlen = 8 THEN
		NULL;
	ELSIF NOT generates AND EXISTS (
		SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
			JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
		WHERE (adrelid, adnum) = (tbl, key.attnum) AND prosrc = 'snowflake_nextval')
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already draws snowflake ids, in a layout that cannot be told from its default', label),
			HINT = 'To replace that default, drop it first, and pass the layout of the existing ids.';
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

COMMENT ON FUNCTION snowflake_internal_serial_keys(regnamespace, snowflake_layout)
	IS 'internal: the serial and identity primary keys of a schema';
COMMENT ON FUNCTION snowflake_internal_key(regclass, name, snowflake_layout, boolean)
	IS 'internal: check a column that is to be converted';
