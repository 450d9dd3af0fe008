-- What a conversion reaches.  Each step from one object to the next is a look-up
-- by index, which OFFSET 0 keeps the planner from turning into a scan.  Where one
-- table has all the partitions, the planner would still scan pg_inherits for each of them.

-- The holders of the keys' ids: the keys, and the columns that refer to them down chains of
-- foreign keys.  A column has one type throughout a hierarchy, so parents and children count too.
CREATE OR REPLACE FUNCTION snowflake_internal_id_columns(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET enable_seqscan = off
AS $$
	WITH RECURSIVE reached (rel, num, name) AS (
		SELECT attrelid, attnum, attname FROM unnest(keys)
		UNION
		SELECT a.attrelid, a.attnum, a.attname
		FROM reached, LATERAL (
				SELECT conrelid, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, refers))
				FROM pg_depend, LATERAL (SELECT * FROM pg_constraint WHERE oid = objid OFFSET 0) c,
					unnest(confkey, conkey) AS pair (referred, refers)
				WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, num)
					AND classid = 'pg_constraint'::regclass AND (confrelid, referred) = (rel, num)
				UNION ALL SELECT inhrelid, name FROM pg_inherits WHERE inhparent = rel
				UNION ALL SELECT inhparent, name FROM pg_inherits WHERE inhrelid = rel) next (rel, name),
			LATERAL (SELECT * FROM pg_attribute WHERE (attrelid, attname) = (next.rel, next.name) OFFSET 0) a)
	SELECT ARRAY(
		SELECT a FROM reached,
			LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attnum) = (rel, num) OFFSET 0) found)
$$;

-- The views that use the columns to be widened, directly or through other views.  Each comes after the
-- views that it uses.  The bound on the depth is there only to end a cycle of views.
CREATE OR REPLACE FUNCTION snowflake_internal_views(narrow pg_attribute[]) RETURNS regclass[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE used (rel, num, depth) AS (
		SELECT attrelid, attnum, 0 FROM unnest(narrow)
		UNION
		SELECT ev_class, NULL::smallint, depth + 1
		FROM used, LATERAL (
				SELECT objid FROM pg_depend
				WHERE (refclassid, refobjid, classid) = ('pg_class'::regclass, rel, 'pg_rewrite'::regclass)
					AND (refobjsubid = num) IS NOT FALSE OFFSET 0) rule,
			LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND ev_type = '1' OFFSET 0) view
		WHERE ev_class <> rel AND depth < 1000)
	SELECT ARRAY(SELECT rel::regclass FROM used WHERE depth > 0 GROUP BY rel ORDER BY max(depth), rel)
$$;

-- These columns, and their copies in partitions and children.
CREATE OR REPLACE FUNCTION snowflake_internal_family(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET enable_seqscan = off
AS $$
	WITH RECURSIVE below (rel, name) AS (
		SELECT attrelid, attname FROM unnest(keys)
		UNION
		SELECT inhrelid, name FROM below, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = rel OFFSET 0) child)
	SELECT ARRAY(
		SELECT a FROM below, LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attname) = (rel, name) OFFSET 0) found)
$$;

COMMENT ON FUNCTION snowflake_internal_id_columns(pg_attribute[]) IS 'internal: the columns that are known to hold the ids of some keys';
COMMENT ON FUNCTION snowflake_internal_views(pg_attribute[]) IS 'internal: the views over some columns';
COMMENT ON FUNCTION snowflake_internal_family(pg_attribute[]) IS 'internal: columns, with their inherited copies';
