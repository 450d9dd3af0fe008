-- Reading users' code for risk_code.sql.  The server keeps most function bodies as text and has no
-- parser for them that SQL can call, so all that is found here is a guess from that text.

-- The code that may handle the holders' ids, in lower case, without comments or double quotes, and with single spaces.
-- "tables" are those whose rows it gets as NEW and OLD, or as bare columns if "bare" is true.
CREATE OR REPLACE FUNCTION snowflake_internal_code(holders pg_attribute[])
	RETURNS TABLE (object text, function oid, tables oid[], bare boolean, source text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH code (catalog, oid, object, tables, bare, source) AS (
		SELECT p.tableoid, p.oid, 'function ' || p.oid::regprocedure, ARRAY(SELECT tgrelid FROM pg_trigger WHERE tgfoid = p.oid AND NOT tgisinternal),
			false, coalesce(pg_get_function_sqlbody(p.oid), prosrc)
		FROM pg_proc p JOIN pg_language l ON l.oid = prolang
		WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal') AND NOT pg_is_other_temp_schema(pronamespace)
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e')
		UNION ALL
		SELECT tableoid, oid, replace(pg_describe_object(tableoid, oid, 0), 'rule _RETURN on ', ''), ARRAY[ev_class], false, pg_get_ruledef(oid)
		FROM pg_rewrite WHERE oid IN (
			SELECT objid FROM pg_depend
			WHERE (classid, refclassid) = ('pg_rewrite'::regclass, 'pg_class'::regclass) AND refobjid IN (SELECT attrelid FROM unnest(holders)))
		UNION ALL
		SELECT tableoid, oid, pg_describe_object(tableoid, oid, 0), '{}', false, encode(tgargs, 'escape')
		FROM pg_trigger WHERE tgnargs > 0 AND tgparentid = 0
		UNION ALL
		-- sequences.sql deals with the defaults that use a known sequence.  Only a generated column's needs its table, and so a lock.
		SELECT d.tableoid, d.oid, format('column %s.%I', adrelid::regclass, attname), ARRAY[adrelid], attgenerated <> '',
			pg_get_expr(adbin, CASE attgenerated WHEN '' THEN 0 ELSE adrelid END)
		FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
		WHERE attinhcount = 0 AND (attgenerated = '' OR adrelid IN (SELECT attrelid FROM unnest(holders)))
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, refclassid, refobjsubid) = (d.tableoid, d.oid, 'pg_class'::regclass, 0))
			AND NOT EXISTS (SELECT FROM @extschema@.snowflake_internal_serial(adrelid, adnum)))
	SELECT object, CASE WHEN catalog = 'pg_proc'::regclass THEN oid END, tables, bare,
		regexp_replace(regexp_replace(replace(translate(lower(source COLLATE "default"), '"@', ''), '\000', ' '),
			$r$('[^']*')|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/$r$, '\1 ', 'g'), '\s+', ' ', 'g')
	FROM code
$$;

-- Prepares code for snowflake_internal_flows().  Each use of an id becomes @ and the name of its column, and each
-- type that is too small becomes "int".  Ids are the columns "in_row" of NEW and OLD, and any columns "in_query".
CREATE OR REPLACE FUNCTION snowflake_internal_mark_ids(source text, in_row text[], in_query text[], last_id bigint) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	widths text := (SELECT string_agg(width::text, '|') FROM generate_series(1, length(last_id::text) - 1) width);
	rule text[];
BEGIN
	FOREACH rule SLICE 1 IN ARRAY ARRAY[
		-- Drop the strings that have punctuation, and the spaces around punctuation.  Give $1 a name that is a word.
		[$r$('[^'(),;]*')|'[^']*'$r$, '\1'],
		[' ?(::|[(,;]) ?| (\))', '\1\2'],
		['\$(\d+)', 'arg_\1'],
		[format('\m((smallint|integer|int2|int4|real|float4%s)\M|(numeric|decimal|varchar|char|character|character varying)\((%s)(,\d+)?\))',
			CASE WHEN last_id > 2 ^ 53 THEN '|float|float8|double precision' END, widths), 'int '],
		[format('\m(?:new|old)\.(%s)\M', coalesce(nullif(array_to_string(in_row, '|'), ''), '@')), '@\1'],
		[format('(?<![\w.@''])(?!new\.|old\.)(?:\w+\.)*(%s)\M(?![.(])', coalesce(nullif(array_to_string(in_query, '|'), ''), '@')), '@\1'],
		-- Leave one spelling of an id, and of its cast.
		['\m(?:max|min)\((@\w+)\)|(?:(?<!\w)|(?<=select))\((@\w+)\)(?=::)', '\1\2'],
		['\mcast\((@\w+) as ([\w ]+)\)', '\1::\2'],
		-- Write each INSERT as a call whose name holds the table and the columns.
		['\minsert into ([@\w.]+)(?:\(([@\w,]+)\))? ?values\(', 'insert:\1{\2}('],
		['\minsert into ([@\w.]+)(?:\(([@\w,]+)\))? ?select ?((?:(?! from | where )[^;])*)', 'insert:\1{\2}(\3)']]
	LOOP
		source := regexp_replace(source, rule[1], rule[2], 'g');
	END LOOP;
	RETURN source;
END
$$;

-- Where marked code sends ids.  "kind" is one of:
--   call		"item" is argument number "place" of function "target"
--   insert		"item" goes to table "target", in column "name" or else in column number "place"
--   assign		an id is assigned to, or compared with, the variable or column "name"
--   cast		an id is cast to too small a type
--   return		an id is the result
-- For a call, "items" are all the arguments.
-- A recursive query multiplies the ROWS estimate, and PostgreSQL 19 allocates memory by the product.
CREATE OR REPLACE FUNCTION snowflake_internal_flows(source text)
	RETURNS TABLE (kind text, target text, name text, place int, item text, items text[])
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 10
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- An id, perhaps cast, and perhaps joined to other strings.
	id CONSTANT text := '^([^[]*\|\| ?)?@\w+(::[\w ]+)?( ?\|\|.*)?$';
BEGIN
	RETURN QUERY
		SELECT way, NULL, NULL, NULL::int, NULL, NULL::text[]
		FROM (VALUES ('cast', '@\w+(::text)?::int\M'),
			('return', '(\mreturn (next )?|(^ ?|;|\matomic |\mreturn query |\mreturn\()select |\mreturning )@\w+( from |;| ?$)')) ways (way, pattern)
		WHERE source ~ pattern;
	RETURN QUERY
		SELECT 'assign', NULL, coalesce(m[1], m[2]), NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source,
			'(\w+) ?:?= ?(?:\(select )?(?:[^;=(),]*\|\| ?)?@\w+\M(?! ?[-%/&>.])|@\w+(?: ?= ?(?:any\()?| in\()(?:\w+\.)*(\w+)\M(?![(.])', 'g') m;

	-- Take the innermost parentheses, and then put brackets in their place, without any commas.  The bound is on the nesting.
	FOR depth IN 1..20 LOOP
		RETURN QUERY
			SELECT CASE WHEN m[1] IS NULL THEN 'call' ELSE 'insert' END, replace(coalesce(m[1], m[3]), '@', ''),
				coalesce(replace((string_to_array(m[2], ','))[n], '@', ''), substring(argument, '^(\w+) ?(?:=>|:=)')),
				n::int, value, string_to_array(m[4], ',')
			FROM regexp_matches(source, '(?:insert:([@\w.]+)\{([@\w,]*)\}|(\w+))\(([^()]*)\)', 'g') m,
				string_to_table(m[4], ',') WITH ORDINALITY AS arguments (argument, n),
				btrim(regexp_replace(argument, '^\w+ ?(=>|:=)', '')) value
			WHERE value ~ id OR m[1] IS NOT NULL AND value ~ '(^|\.)\*$';
		EXIT WHEN source !~ '\([^()]*\)';
		source := regexp_replace(source, '\(([^(),]*)\)|\([^()]*\)', '[\1]', 'g');
	END LOOP;

	RETURN QUERY
		SELECT 'assign', NULL, regexp_replace(variable, '.*[.@]', ''), NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source,
				'\m(?:select|returning) ((?:(?! from | into )[^;])+)(?: from (?:(?! into )[^;])*)? into (?:strict )?([@\w.,]+)', 'g') m,
			unnest(string_to_array(m[1], ','), string_to_array(m[2], ',')) AS pairs (value, variable)
		WHERE value ~ id;

	-- What dynamic SQL selects cannot be told, so go by the name of the variable.
	RETURN QUERY
		SELECT 'assign', NULL, m[1], NULL::int, NULL, NULL::text[]
		FROM regexp_matches(source, '\mexecute\M[^;]* into (?:strict )?@?(\w*id)\M', 'g') m;
END
$$;

COMMENT ON FUNCTION snowflake_internal_code(pg_attribute[]) IS 'internal: the functions, views, rules and defaults that may handle ids';
COMMENT ON FUNCTION snowflake_internal_mark_ids(text, text[], text[], bigint) IS 'internal: mark the ids in some code';
COMMENT ON FUNCTION snowflake_internal_flows(text) IS 'internal: where marked code sends ids';
