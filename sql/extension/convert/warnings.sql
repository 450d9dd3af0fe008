-- What a conversion leaves for its caller to do.

-- Integer columns and functions that may hold these ids, to judge by their names.
-- "holders" are the keys, and the columns that are known to refer to them.
CREATE OR REPLACE FUNCTION snowflake_internal_suspects(keys pg_attribute[], holders pg_attribute[]) RETURNS SETOF text
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH tables (name, key) AS (
		SELECT lower(relname), lower(attname) FROM unnest(keys) JOIN pg_class c ON c.oid = attrelid),
	-- For auth_users.id, authuserid and userid among others.
	telling (name) AS (
		SELECT replace(regexp_replace(stem, plural, singular) || key, '_', '')
		FROM tables, LATERAL (VALUES (name), (regexp_replace(name, '.*_', ''))) stems (stem),
			(VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) endings (plural, singular)
		UNION
		SELECT replace(lower(attname), '_', '') FROM unnest(holders) WHERE lower(attname) <> 'id'),
	integers (type) AS (SELECT unnest('{smallint, int, smallint[], int[]}'::regtype[])::oid),
	candidate (object, name, likely) AS (
		-- A polymorphic reference has the kind of its target beside it.
		SELECT format('column %s.%I', attrelid::regclass, attname), attname::text,
			attname ~* 'id$' AND EXISTS (
				SELECT FROM pg_attribute kind WHERE kind.attrelid = a.attrelid AND kind.attnum <> a.attnum
					AND (lower(kind.attname) = lower(left(a.attname, -2)) || 'type'
						OR (a.attname, kind.attname) = ('object_id', 'content_type_id')) OFFSET 0)
		FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'c') AND attinhcount = 0 AND atttypid IN (TABLE integers)
			AND (attrelid, attnum) NOT IN (SELECT attrelid, attnum FROM unnest(holders))
			AND NOT EXISTS (
				SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND attnum = ANY (conkey) OFFSET 0)
		UNION ALL
		-- An argument or result that is called just "id", or nothing, counts if the function names a table.
		SELECT 'function ' || p.oid::regprocedure, arg.name,
			coalesce(arg.name, '') ~* '^((.*_)?ids?)?$' AND EXISTS (
				SELECT FROM regexp_split_to_table(lower(prosrc), '\W+') word WHERE word IN (SELECT name FROM tables))
		FROM pg_proc p, unnest(prorettype || coalesce(proallargtypes, proargtypes::oid[]), NULL::text || proargnames) arg (type, name)
		WHERE p.oid >= 16384 AND arg.type IN (TABLE integers)
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e'))
	SELECT object FROM candidate WHERE likely
	UNION
	SELECT object FROM candidate,
		regexp_split_to_array(regexp_replace(name, 's$', ''), '_|(?<=[a-z])(?=[A-Z])') words,
		generate_subscripts(words, 1) first
	WHERE lower(array_to_string(words[first:], '')) IN (TABLE telling)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_warn(keys pg_attribute[], narrow pg_attribute[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	list text;
BEGIN
	FOR list IN SELECT format('%s.%I', attrelid::regclass, attname) FROM unnest(keys) WHERE attidentity = 'a' LOOP
		RAISE WARNING 'column % loses GENERATED ALWAYS', list USING
			DETAIL = 'A default does not stop INSERT or UPDATE from giving an id of its own.',
			HINT = 'To forbid that, grant INSERT and UPDATE on the other columns only.';
	END LOOP;

	SELECT string_agg(format('%s.%I', attrelid::regclass, attname), ', ' ORDER BY attrelid, attnum) INTO list
	FROM unnest(narrow) WHERE attinhcount = 0;
	IF list IS NOT NULL THEN
		RAISE WARNING 'applications must take the widened columns as bigint' USING
			DETAIL = format('They are %s.', list),
			HINT = 'Change 32-bit models first, such as Django''s AutoField, or they will not find new rows. '
				'Reconnect afterwards, or prepared statements fail with "cached plan must not change result type".';
	END IF;

	IF cardinality(keys) > 0 THEN
		SELECT string_agg(s, E'\n' ORDER BY s COLLATE "C") INTO list FROM @extschema@.snowflake_internal_suspects(keys, keys || narrow) s;
		IF list IS NOT NULL THEN
			RAISE WARNING 'some integers may hold these ids without a foreign key, and are not widened' USING
				DETAIL = list, HINT = 'Change those that do to bigint, and look for integer variables in functions.';
		END IF;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_suspects(pg_attribute[], pg_attribute[])
	IS 'internal: likely holders of ids that no foreign key reveals';
COMMENT ON FUNCTION snowflake_internal_warn(pg_attribute[], pg_attribute[])
	IS 'internal: warn of what a conversion leaves undone';
