-- Functions, views, rules and defaults that rely on the old sequences, or on small ids.  See read_code.sql.

CREATE OR REPLACE FUNCTION snowflake_internal_code_risks(keys pg_attribute[], holders pg_attribute[], last_id bigint)
	RETURNS TABLE (object text, fact text, remedy text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE code AS MATERIALIZED (
		SELECT *, row_number() OVER () AS n FROM @extschema@.snowflake_internal_code(holders) WHERE cardinality(keys) > 0),
	sequences AS MATERIALIZED (SELECT seq FROM @extschema@.snowflake_internal_sequences(@extschema@.snowflake_internal_family(keys))),
	relation AS MATERIALIZED (
		SELECT oid AS rel, relkind, lower(relname) COLLATE "default" AS name, relnamespace,
			substring(lower(relname) COLLATE "default", '^\w*') AS first_word
		FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'S')),
	-- The tables and sequences that each piece of code names.  A name may have several words, so join on its first.
	words AS MATERIALIZED (SELECT n, source, word FROM code, LATERAL (SELECT regexp_split_to_table(source, '\W+') UNION SELECT '') each (word)),
	named AS MATERIALIZED (SELECT n, rel FROM words JOIN relation ON first_word = word WHERE strpos(source, name) > 0),
	id_column AS MATERIALIZED (SELECT attrelid AS rel, lower(attname) COLLATE "default" AS name FROM unnest(holders) WHERE attname ~ '^\w+$'),
	reach AS MATERIALIZED (
		SELECT n, rel, bool_or(in_row) AS in_row, bool_or(in_query) AS in_query
		FROM (SELECT n, unnest(tables), true, bare FROM code UNION ALL SELECT n, rel, false, true FROM named) each (n, rel, in_row, in_query)
		GROUP BY n, rel),
	ids AS MATERIALIZED (
		SELECT n, array_agg(DISTINCT name) AS names, coalesce(array_agg(DISTINCT name) FILTER (WHERE in_row), '{}') AS in_row,
			coalesce(array_agg(DISTINCT name) FILTER (WHERE in_query), '{}') AS in_query
		FROM reach JOIN id_column USING (rel) GROUP BY n),
	-- The arguments of functions, by name and by number, and their declared variables.
	variable (n, function_name, place, name, label, small) AS MATERIALIZED (
		SELECT n, lower(proname) COLLATE "default", place, unnest(ARRAY[lower(name) COLLATE "default", 'arg_' || place]),
			coalesce(nullif(name, ''), '$' || place) COLLATE "default", (@extschema@.snowflake_internal_capacity(type, -1) <= last_id) IS TRUE
		FROM code JOIN pg_proc p ON p.oid = function,
			unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames) WITH ORDINALITY arg (type, name, place)
		UNION
		SELECT n, NULL, NULL, m[1], m[1], m[2] = 'int'
		FROM code, regexp_matches(@extschema@.snowflake_internal_mark_ids(source, '{}'::text[], '{}'::text[], last_id),
			'(?:\mdeclare |;)(\w+) (?:constant )?(int|bigint|int8|numeric|text|varchar|[\w.]+%type)\M', 'g') m
		WHERE source ~ '\mdeclare '),
	-- An id that goes to a variable or an argument that can hold it is followed from there.
	followed AS (
		SELECT n, f.* FROM code JOIN ids USING (n),
			@extschema@.snowflake_internal_flows(@extschema@.snowflake_internal_mark_ids(source, in_row, in_query, last_id)) f
		UNION
		SELECT n, f.*
		FROM (SELECT DISTINCT v.n, v.name FROM followed f, LATERAL (
					SELECT n::text, name WHERE kind = 'assign'
					UNION ALL SELECT target, coalesce(name, 'arg_' || place) WHERE kind = 'call') goal (scope, name)
				JOIN (SELECT unnest(ARRAY[n::text, function_name]) AS scope, * FROM variable WHERE NOT small) found USING (scope, name)
				JOIN variable v ON (v.n, v.label) = (found.n, found.label)
				WHERE v.name ~ '^\w+$') carrier
			JOIN code USING (n),
			@extschema@.snowflake_internal_flows(@extschema@.snowflake_internal_mark_ids(source, '{}'::text[], ARRAY[name], last_id)) f),
	flow AS MATERIALIZED (SELECT followed.*, object, function, names FROM followed JOIN code USING (n) LEFT JOIN ids USING (n)),
	small_column AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_small_columns(holders, last_id) WHERE EXISTS (TABLE flow))

	-- A function that inserts only into other tables reads one of their sequences.
	SELECT object, 'calls lastval(), which will give the value of some other sequence', 'Use INSERT ... RETURNING, or snowflake_currval().'
	FROM code c WHERE source ~ '\mlastval ?\(' AND EXISTS (TABLE sequences) AND (
		n IN (SELECT n FROM named WHERE rel IN (SELECT attrelid FROM unnest(keys))) OR source !~ '\minsert into ' OR EXISTS (
			SELECT FROM regexp_matches(source, '\minsert into (?:\w+\.)?(\w*)', 'g') m WHERE m[1] NOT IN (SELECT name FROM relation)))
	UNION ALL
	SELECT object, format('names sequence %s, which will no longer supply the key', rel::regclass), 'Use snowflake_next_id() and snowflake_currval().'
	FROM code JOIN named USING (n) WHERE rel IN (SELECT seq::oid FROM sequences)
	UNION ALL
	-- A look-up is harmless if it spells out the name of another table.
	SELECT object, 'looks up the sequence of a key, which will have none', 'Use snowflake_next_id() and snowflake_currval().'
	FROM code, regexp_matches(source, $r$\mpg_get_serial_sequence ?\( ?(?:'(?:\w+\.)?(\w+)' ?(?:::text)?,)?|(?:'|%[si])_\w*seq\M$r$, 'g') m
	WHERE EXISTS (TABLE sequences) AND (m[1] IS NULL OR m[1] IN (SELECT name FROM relation JOIN unnest(keys) ON attrelid = rel))
	UNION ALL
	SELECT object, format('cuts ids short with %s()', target), format('Allow for %s digits.', length(last_id::text))
	FROM flow WHERE kind = 'call' AND place = 1 AND length(last_id::text) > CASE
		WHEN target = 'to_char' THEN length(regexp_replace(items[2], '[.d].*|[^09]', '', 'g'))
		WHEN target IN ('lpad', 'rpad', 'left', 'right') THEN coalesce(substring(items[2], '^\d{1,9}$')::int, 0)
		WHEN target IN ('substr', 'substring') THEN substring(items[3], '^\d{1,9}$')::int END
	UNION ALL
	SELECT object, 'casts an id to too small a type', 'Cast it to bigint or text.' FROM flow WHERE kind = 'cast'
	UNION ALL
	-- A call fails if no function of that name takes a large id in that place.  A user's function is named once for all its callers.
	SELECT CASE WHEN callee >= 16384 THEN 'function ' || callee::regprocedure ELSE object END,
		CASE WHEN callee >= 16384 THEN format('gets these ids from %s, in too small an argument', object)
			ELSE format('passes an id to %s, where it does not fit', callee::regprocedure) END,
		CASE WHEN callee >= 16384 THEN 'Use bigint there.' ELSE 'Call a function that takes a bigint.' END
	FROM flow, LATERAL (
		SELECT min(p.oid) AS callee FROM pg_proc p
		WHERE (proname = target::name OR p.oid >= 16384 AND lower(proname) = target::name)
			AND cardinality(items) BETWEEN pronargs - pronargdefaults AND pronargs
		HAVING bool_and(coalesce(@extschema@.snowflake_internal_capacity(
			proargtypes[coalesce(array_position(proargnames, name COLLATE "C"), place) - 1], -1) <= last_id, false))) overloads
	WHERE kind = 'call' AND item ~ '^@\w+$'
	UNION ALL
	SELECT object, format('may put these ids in %s, of too small a type', string_agg(DISTINCT label COLLATE "C", ', ')), 'Use bigint there.'
	FROM variable JOIN code USING (n) LEFT JOIN ids USING (n)
	WHERE small AND ((n, name) IN (SELECT n, name FROM flow WHERE kind = 'assign') OR name = ANY (names) AND name LIKE '%id') GROUP BY object
	UNION ALL
	SELECT object, format('may return these ids as %s', prorettype::regtype), 'Use bigint there.'
	FROM flow JOIN pg_proc p ON p.oid = function WHERE kind = 'return' AND @extschema@.snowflake_internal_capacity(prorettype, -1) <= last_id
	UNION ALL
	SELECT format('column %s.%I', rel::regclass, s.name), format('gets these ids from %s, but has type %s', object, type),
		'Change it to bigint, or give it a foreign key.'
	FROM flow f JOIN reach USING (n) JOIN small_column s USING (rel) JOIN relation r USING (rel)
	WHERE CASE
		WHEN kind = 'assign' THEN lower(s.name) = f.name::name
		WHEN kind = 'call' OR target NOT IN (r.name, lower(replace(relnamespace::regnamespace::text, '"', '')) || '.' || r.name) THEN false
		WHEN item LIKE '%*' THEN lower(s.name) = ANY (names::name[])
		WHEN f.name IS NOT NULL THEN lower(s.name) = f.name::name
		ELSE s.name = (
			SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped ORDER BY attnum OFFSET place - 1 LIMIT 1) END
$$;

COMMENT ON FUNCTION snowflake_internal_code_risks(pg_attribute[], pg_attribute[], bigint)
	IS 'internal: the code that a conversion may break';
