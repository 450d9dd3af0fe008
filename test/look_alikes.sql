-- Lists statements that create a look-alike of each of our functions, for each argument and each other type that a
-- careless call could pass there.  Such a call then finds a look-alike, or is ambiguous.  Calling one is an error.
WITH ours AS (
	SELECT proname, ARRAY(SELECT unnest(proargtypes)::regtype) AS types
	FROM pg_proc p JOIN pg_depend ON (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
	WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake')),
convertible (type, other) AS (
	SELECT casttarget, castsource FROM pg_cast WHERE castcontext = 'i'
	UNION SELECT target.typarray, source.typarray FROM pg_cast, pg_type source, pg_type target
		WHERE castcontext = 'i' AND (source.oid, target.oid) = (castsource, casttarget) AND source.typarray <> 0
	-- A literal or a NULL that has no type prefers text.
	UNION SELECT oid, 'text'::regtype FROM pg_type),
alike AS (
	SELECT proname, types[:place - 1] || other::regtype || types[place + 1:] AS types
	FROM ours, generate_subscripts(types, 1) place JOIN convertible ON true
	WHERE type = types[place] AND NOT types && '{internal, cstring}'
	EXCEPT TABLE ours)
SELECT format($$CREATE FUNCTION public.%I(%s) RETURNS void LANGUAGE plpgsql AS 'BEGIN RAISE ''a look-alike was called''; END';$$,
	proname, array_to_string(types, ', '))
FROM alike;
