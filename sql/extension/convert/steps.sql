-- The statements of a conversion, in order.

CREATE OR REPLACE FUNCTION snowflake_internal_steps(keys pg_attribute[], narrow pg_attribute[], views regclass[],
	layout snowflake_layout) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- An ORM that compares defaults expects the call without an argument.
	argument text := CASE WHEN layout::text <> 'standard' THEN format('%L::%s.snowflake_layout', layout, '@extschema@') END;
	parting text[];
	dropping text[];
	recreating text[] := ARRAY(
		SELECT step FROM unnest(views) WITH ORDINALITY v (view, place), @extschema@.snowflake_internal_view_steps(view) WITH ORDINALITY s
		ORDER BY stage, place, s.ordinality);
BEGIN
	SELECT array_agg(step ORDER BY ordinality) FILTER (WHERE stage = 1), array_agg(step ORDER BY ordinality) FILTER (WHERE stage = 2)
	INTO parting, dropping
	FROM @extschema@.snowflake_internal_sequence_steps(@extschema@.snowflake_internal_family(keys)) WITH ORDINALITY;

	-- The views are dropped first, starting with the outermost.  Queries lock them in that order too, and so cannot deadlock with us.
	RETURN ARRAY(
			SELECT format('DROP RULE %I ON %s;', rulename, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite ON ev_class = view
			WHERE ev_type <> '1' ORDER BY place DESC, rulename)
		|| ARRAY(
			SELECT format('DROP %sVIEW %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC)
		|| parting
		-- Each table gets one statement, so that it is rewritten once.  Partitions and children follow their parent.
		|| ARRAY(
			SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
				attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
			FROM unnest(narrow) WHERE attinhcount = 0
			GROUP BY attrelid ORDER BY attrelid NOT IN (SELECT attrelid FROM unnest(keys)), attrelid)
		|| ARRAY(
			SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.snowflake_next_id(%s); -- no rewrite; ACCESS EXCLUSIVE lock',
				attrelid::regclass, attname, '@extschema@', argument)
			FROM unnest(keys))
		|| dropping
		-- A widened column has lost its statistics.
		|| ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid IN (SELECT attrelid FROM unnest(narrow)) AND NOT relispartition AND relkind <> 'f' ORDER BY oid)
		|| recreating;
END
$$;

COMMENT ON FUNCTION snowflake_internal_steps(pg_attribute[], pg_attribute[], regclass[], snowflake_layout)
	IS 'internal: the statements of a conversion';
