-- What stands in the way of a conversion, each with its way out.

-- "family" is the keys that get a new default, with their inherited copies.
CREATE OR REPLACE FUNCTION snowflake_internal_obstacles(family pg_attribute[], narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH widened AS (
		SELECT attrelid, attnum, atttypid, format('%s.%I', attrelid::regclass, attname) AS name FROM unnest(narrow)),
	users AS (
		SELECT * FROM widened, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d),
	sequences AS (SELECT * FROM @extschema@.snowflake_internal_sequences(family)),
	-- What uses the sequences that will be dropped.
	sequence_users AS (
		SELECT seq, d.* FROM sequences, LATERAL (
			SELECT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, seq) OFFSET 0) d
		WHERE is_identity OR kept_for = '{}')
	SELECT format('%s depends on %s', pg_describe_object(classid, objid, 0), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users
	WHERE classid = ANY ('{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[])
		AND (classid, objid) NOT IN (SELECT r.tableoid, r.oid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v)
	UNION
	SELECT format('generated %s depends on %s', pg_describe_object('pg_class'::regclass, adrelid, adnum), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid) WHERE adnum <> attnum
	UNION
	SELECT format('%s is in a partition key', name),
		'Copy the rows into a new table with a bigint partition key, and convert then.'
	FROM widened, LATERAL (
		SELECT FROM pg_depend WHERE (classid, objid, objsubid) = ('pg_class'::regclass, attrelid, attnum)
			AND refclassid = classid AND deptype = 'i' OFFSET 0) d
	UNION
	-- The server builds such an index again from the parent's, and forgets what it was for.
	SELECT format('%s is in a partition''s replica identity', name),
		'In one transaction: set such a partition''s REPLICA IDENTITY to FULL, convert, and set it back.'
	FROM widened JOIN pg_index ON indrelid = attrelid AND attnum = ANY (indkey) JOIN pg_class i ON i.oid = indexrelid
	WHERE indisreplident AND relispartition
	UNION
	SELECT format('%s has domain %s', name, atttypid::regtype),
		'Change such a column to bigint, or to a domain over bigint, first.'
	FROM widened WHERE atttypid NOT IN ('smallint'::regtype, 'int'::regtype)
	UNION
	SELECT format('%s belongs to a table of type %s', name, reloftype::regtype), 'Run ALTER TABLE ... NOT OF first.'
	FROM widened JOIN pg_class c ON c.oid = attrelid WHERE reloftype <> 0
	UNION
	SELECT format('%s.%I stores rows of %s', objid::regclass, attname, typrelid::regclass),
		'Change a column that stores a table''s rows to another type first.'
	FROM widened JOIN pg_type t ON t.oid = (SELECT reltype FROM pg_class WHERE oid = attrelid), LATERAL (
		SELECT objid, attname FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
			JOIN pg_attribute a ON (a.attrelid, a.attnum) = (objid, objsubid)
		WHERE refclassid = t.tableoid AND refobjid IN (t.oid, typarray) AND relkind IN ('r', 'p', 'm') OFFSET 0) stored
	UNION
	SELECT format('%s depends on sequence %s', pg_describe_object(classid, objid, 0), seq),
		'Drop what depends on a key''s sequence, or point it at another one.'
	FROM sequence_users WHERE classid <> 'pg_attrdef'::regclass
	UNION
	SELECT * FROM @extschema@.snowflake_internal_citus_obstacles(family, narrow) WHERE to_regclass('pg_catalog.pg_dist_node') IS NOT NULL
	UNION
	SELECT format('%s belongs to role %s', oid::regclass, relowner::regrole),
		'Convert as a role that has the rights of every table''s owner.'
	FROM pg_class
	WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (
		SELECT attrelid FROM unnest(family) UNION SELECT attrelid FROM widened UNION SELECT unnest(views)::oid UNION
		SELECT seq::oid FROM sequences WHERE kept_for = '{}' AND owner_table IS NULL UNION
		SELECT adrelid FROM sequence_users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid))
$$;

-- What would not survive dropping these views and creating them again.
CREATE OR REPLACE FUNCTION snowflake_internal_view_obstacles(views regclass[]) RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH view AS (
		SELECT c.*, pg_describe_object(c.tableoid, c.oid, 0) AS name FROM unnest(views) v JOIN pg_class c ON c.oid = v),
	users AS (
		SELECT name, d.*, CASE classid
			WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
			WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
			WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid FROM pg_attrdef WHERE oid = objid)
			WHEN 'pg_class'::regclass THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = objid), objid)
			END AS part_of
		FROM view, LATERAL (VALUES ('pg_class'::regclass, view.oid), ('pg_type', reltype),
				('pg_type', (SELECT typarray FROM pg_type WHERE oid = reltype))) AS target (catalog, object),
			LATERAL (SELECT * FROM pg_depend WHERE (refclassid, refobjid) = (catalog, object) AND deptype <> 'i' OFFSET 0) d),
	fact (text) AS (
		SELECT format('%s depends on %s', pg_describe_object(classid, objid, objsubid), name)
		FROM users WHERE coalesce(part_of, 0) NOT IN (SELECT oid FROM view)
		UNION
		SELECT format('%s belongs to %s', name, pg_describe_object(refclassid, refobjid, 0))
		FROM view JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, view.oid) WHERE deptype IN ('e', 'x')
		UNION
		SELECT name || ' has a security label' FROM view
		JOIN pg_seclabel ON (classoid, objoid) = ('pg_class'::regclass, view.oid)
		UNION
		SELECT name || ' is temporary' FROM view WHERE relpersistence = 't'
		UNION
		SELECT format('%s has a privilege that role %s passed on', name, grantor::regrole)
		FROM view, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = view.oid) list (acl),
			aclexplode(acl)
		WHERE grantor <> relowner
		UNION
		SELECT format('%s is in a schema where its owner may not create it', name) FROM view
		WHERE NOT has_schema_privilege(relowner, relnamespace, 'CREATE') AND current_setting('is_superuser') = 'off')
	SELECT text, 'Drop such a view yourself, convert, and create it again.' FROM fact
$$;

COMMENT ON FUNCTION snowflake_internal_obstacles(pg_attribute[], pg_attribute[], regclass[])
	IS 'internal: what keeps columns from being converted';
COMMENT ON FUNCTION snowflake_internal_view_obstacles(regclass[])
	IS 'internal: what keeps views from being created again';
