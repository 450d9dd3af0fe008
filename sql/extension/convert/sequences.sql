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
				SELECT late_bound, adrelid, adnum, NULL::"char", adbin FROM pg_attrdef d, @extschema@.snowflake_internal_serial(adrelid, adnum)
				WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, refobjsubid) = (d.tableoid, d.oid, 0))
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

COMMENT ON FUNCTION snowflake_internal_sequences(pg_attribute[]) IS 'internal: the sequences that columns use or own';
