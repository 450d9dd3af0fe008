-- Columns and arguments that are too small for the new ids, and that hold them without a foreign key, to judge by
-- their names.  "holders" are the columns that are known to hold the ids, and "last_id" is the layout's highest.

-- The first whole number that a type cannot hold exactly, or NULL.  It looks through domains and arrays.
CREATE OR REPLACE FUNCTION snowflake_internal_capacity(type oid, typmod int) RETURNS numeric
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE
		WHEN type = 'smallint'::regtype THEN 2.0 ^ 15
		WHEN type = 'int'::regtype THEN 2.0 ^ 31
		WHEN type = 'real'::regtype THEN 2.0 ^ 24
		WHEN type = 'float8'::regtype THEN 2.0 ^ 53
		WHEN type IN ('varchar'::regtype, 'bpchar'::regtype) AND typmod BETWEEN 0 AND 24 THEN 10.0 ^ (typmod - 4)
		-- The modifier holds the precision above bit 16, and the scale as a signed number of 11 bits.
		WHEN type = 'numeric'::regtype AND typmod >= 0 THEN 10.0 ^ (((typmod - 4) >> 16) - ((((typmod - 4) & 2047) # 1024) - 1024))
		ELSE (
			SELECT @extschema@.snowflake_internal_capacity(coalesce(nullif(typbasetype, 0), typelem), greatest(typmod, typtypmod))
			FROM pg_type WHERE oid = type AND (typtype = 'd' OR typcategory = 'A')) END;
END
$$;

-- The columns that are too small, and that neither a foreign key nor a sequence explains.
CREATE OR REPLACE FUNCTION snowflake_internal_small_columns(holders pg_attribute[], last_id bigint)
	RETURNS TABLE (rel oid, name name, type text, is_integer boolean)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH col AS MATERIALIZED (
		SELECT attrelid, attnum, attname, atttypid, atttypmod FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'c') AND relpersistence <> 't' AND attnum > 0 AND NOT attisdropped AND attinhcount = 0
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')),
	small AS MATERIALIZED (
		SELECT * FROM (SELECT DISTINCT atttypid, atttypmod FROM col) types, @extschema@.snowflake_internal_capacity(atttypid, atttypmod) capacity
		WHERE capacity <= last_id),
	unexplained AS MATERIALIZED (
		SELECT * FROM col JOIN small USING (atttypid, atttypmod)
		WHERE (attrelid, attnum) NOT IN (
			SELECT attrelid, attnum FROM unnest(holders) UNION ALL SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f'))
	SELECT attrelid, attname, format_type(atttypid, atttypmod), capacity IN (2.0 ^ 15, 2.0 ^ 31) FROM unexplained
	WHERE NOT EXISTS (SELECT FROM @extschema@.snowflake_internal_serial(attrelid, attnum))
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_name_risks(keys pg_attribute[], holders pg_attribute[], last_id bigint)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	-- Names are compared in lower case and without underscores.  The table auth_users has the stems
	-- "authuser" and "user", of which the first is whole.
	WITH stems (stem, whole, key, referred) AS MATERIALIZED (
		SELECT DISTINCT replace(regexp_replace(name, plural, singular), '_', ''), whole AND (plural <> '$' OR name !~ '[^siu]s$'), lower(attname),
			attrelid IN (SELECT confrelid FROM pg_constraint)
		FROM unnest(keys) JOIN pg_class c ON c.oid = attrelid,
			LATERAL (VALUES (lower(relname), true), (regexp_replace(lower(relname), '.*_', ''), false)) names (name, whole),
			(VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) endings (plural, singular)
		WHERE name ~ plural),
	holder_names (name) AS (SELECT DISTINCT replace(lower(attname), '_', '') FROM unnest(holders) WHERE lower(attname) <> 'id'),
	id_names (name) AS (
		SELECT stem || replace(ending, '_', '') FROM stems, unnest(ARRAY[key, 'id']) ending
		UNION SELECT name FROM holder_names WHERE name LIKE '%id'),
	small AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_small_columns(holders, last_id) WHERE cardinality(keys) > 0),
	candidate (rel, function, name, type, is_integer) AS (
		SELECT rel, NULL::oid, name::text, type, is_integer FROM small
		UNION ALL
		SELECT NULL, p.oid, arg.name, arg.type::regtype::text, false
		FROM pg_proc p, unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames) arg (type, name)
		WHERE p.oid >= 16384 AND arg.name <> '' AND @extschema@.snowflake_internal_capacity(arg.type, -1) <= last_id
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e')),
	-- Each run of words in a name.  A name with a word such as "count" is of a measure, not of an id.
	runs AS MATERIALIZED (
		SELECT candidate.*, array_to_string(words[first:last], '') AS run, first = 1 AS leads, last = cardinality(words) AS ends,
			is_integer AND NOT words && '{age, amount, avg, cnt, code, count, day, days, display, duration, flag, flags, has, height,
				index, is, kind, len, length, level, limit, max, min, month, num, number, per, position, price, priority, qty, quantity, rank,
				rate, rating, score, size, sort, state, status, sum, total, type, version, weight, width, year}' AS may_be_id
		FROM candidate, regexp_split_to_array(lower(regexp_replace(name, '([a-z])([A-Z])', '\1_\2', 'g')), '_') words,
			generate_subscripts(words, 1) first, generate_series(first, cardinality(words)) last),
	suspect AS (
		-- As user_id, last_user_ids or userId.
		SELECT rel, function, name, type FROM runs WHERE ends AND (run IN (TABLE id_names) OR regexp_replace(run, 's$', '') IN (TABLE id_names))
		UNION
		-- As created_by, where another column of that name has a foreign key.
		SELECT rel, function, name, type FROM runs WHERE may_be_id AND leads AND ends AND run IN (TABLE holder_names)
		UNION
		-- As rev_user.  Where no foreign key refers to the table at all, also as user_latest.
		SELECT rel, function, name, type FROM runs JOIN stems ON stem = run WHERE may_be_id AND whole AND (ends OR NOT referred)
		UNION
		-- A polymorphic reference has the kind of its target beside it, and is not its table's own key.
		SELECT rel, NULL, name, type FROM small WHERE name ~* 'id$' AND EXISTS (
			SELECT FROM pg_attribute WHERE attrelid = rel
				AND (lower(attname) = lower(left(name, -2)) || 'type' OR (name, attname) = ('object_id', 'content_type_id')) OFFSET 0)
			AND NOT EXISTS (
				SELECT FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND conkey = ARRAY[attnum]
				WHERE (conrelid, contype, attname) = (rel, 'p', name) OFFSET 0)
		UNION
		-- A copy of a key's table, such as users_history, has its name and all its columns.
		SELECT rel, NULL, name, type
		FROM small JOIN pg_class copy ON copy.oid = rel JOIN unnest(keys) k ON k.attname = name JOIN pg_class original ON original.oid = k.attrelid
		WHERE strpos('_' || copy.relname || '_', '_' || original.relname || '_') > 0 AND NOT EXISTS (
			SELECT attname FROM pg_attribute WHERE attrelid = original.oid AND attnum > 0 AND NOT attisdropped
			EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = rel))
	SELECT format('column %s.%I', rel::regclass, name), format('may hold these ids, but has type %s', type),
		'Change it to bigint, or give it a foreign key.'
	FROM suspect WHERE rel IS NOT NULL
	UNION ALL
	SELECT 'function ' || function::regprocedure,
		format('may put these ids in %s, of too small a type', string_agg(name, ', ' ORDER BY name COLLATE "C")), 'Use bigint there.'
	FROM suspect WHERE function IS NOT NULL GROUP BY function
$$;

COMMENT ON FUNCTION snowflake_internal_capacity(oid, int) IS 'internal: the first number that a type cannot hold';
COMMENT ON FUNCTION snowflake_internal_small_columns(pg_attribute[], bigint) IS 'internal: the columns that are too small for ids';
COMMENT ON FUNCTION snowflake_internal_name_risks(pg_attribute[], pg_attribute[], bigint)
	IS 'internal: likely holders of ids that no foreign key reveals';
