-- Tries a constraint, row filter, index, generated column or domain with new ids in one column, and with the
-- other columns null.  Nothing is written.  Any other kind of object gives no row.

CREATE OR REPLACE FUNCTION snowflake_internal_try_ids(catalog regclass, subject oid, col name, ids bigint[])
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	condition text;
	alone boolean;	-- the condition reads no other column, so that its outcome is certain
	author regrole;
	trial text;
	id bigint;
	outcome int;	-- 3 if the condition is true, 2 if it is null, 1 if it is false and 0 if it raises an error
	old_outcome int;
BEGIN
	SELECT * INTO object, condition, alone FROM (
		SELECT pg_describe_object(catalog, subject, 0), pg_get_expr(conbin, conrelid), cardinality(conkey) = 1
		FROM pg_constraint WHERE (tableoid, oid) = (catalog, subject) AND contype = 'c' AND conislocal
		UNION ALL
		SELECT pg_describe_object(catalog, subject, 0), pg_get_expr(prqual, prrelid), false
		FROM pg_publication_rel WHERE (tableoid, oid) = (catalog, subject) AND prqual IS NOT NULL
		UNION ALL
		SELECT pg_describe_object(catalog, subject, 0), format('num_nulls(%s) >= 0', pg_get_expr(indexprs, indrelid)), false
		FROM pg_class i JOIN pg_index ON indexrelid = i.oid
		WHERE (i.tableoid, i.oid) = (catalog, subject) AND indexprs IS NOT NULL AND NOT relispartition
		UNION ALL
		-- A cast cuts a string short where storing it would fail, so compare the lengths.
		SELECT format('column %s.%I', adrelid::regclass, attname),
			format('length((%1$s)::%2$s::text) >= CASE WHEN %3$L THEN length((%1$s)::text) ELSE 0 END',
				pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod), atttypid IN ('varchar'::regtype, 'bpchar'::regtype)), false
		FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
		WHERE (d.tableoid, d.oid) = (catalog, subject) AND attgenerated <> '' AND attname <> col AND attinhcount = 0
		UNION ALL
		SELECT 'domain ' || oid::regtype, format('%I::%s IS NOT NULL', col, oid::regtype), true
		FROM pg_type WHERE (tableoid, oid) = (catalog, subject) AND typtype = 'd') kinds;
	IF NOT FOUND THEN
		RETURN;
	END IF;

	author := @extschema@.snowflake_internal_other_role(catalog, subject, true);
	IF author IS NOT NULL THEN
		RETURN QUERY SELECT object, format('was not tried with a new id, because it may run code of role %s', author), 'Make sure that it accepts one.';
		RETURN;
	END IF;

	-- An element of a null array is null without a check of its domain.
	SELECT format('SELECT CASE (%s) WHEN true THEN 3 WHEN false THEN 1 ELSE 2 END FROM (SELECT $1 AS %I%s OFFSET 0) trial', condition, col,
		string_agg(DISTINCT format(CASE typtype WHEN 'd' THEN ', (NULL::%s[])[1] AS %I' ELSE ', NULL::%s AS %I' END, atttypid::regtype, attname), ''))
	INTO trial
	FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) JOIN pg_type t ON t.oid = atttypid
	WHERE (classid, objid, refclassid) = (catalog, subject, 'pg_class'::regclass) AND attname <> col;

	-- The id 1 comes first, to show how the condition fares with an old id.
	remedy := 'Change or drop it.';
	FOREACH id IN ARRAY 1::bigint || ids LOOP
		BEGIN
			EXECUTE trial INTO outcome USING id;
			fact := 'does not accept a new id';
		EXCEPTION WHEN OTHERS THEN
			outcome := 0;
			fact := 'fails for a new id: ' || SQLERRM;
		END;
		IF old_outcome IS NULL THEN
			old_outcome := outcome;
		ELSIF outcome < old_outcome OR alone AND outcome < 2 THEN
			RETURN NEXT;
		END IF;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_try_ids(regclass, oid, name, bigint[]) IS 'internal: try a stored condition on new ids';
