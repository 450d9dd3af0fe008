-- The statements of a conversion, in order.

CREATE FUNCTION snowflake_internal_steps(keys pg_attribute[], narrow pg_attribute[], views regclass[],
	layout snowflake_layout) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	-- An ORM that compares defaults expects the plain call.
	argument text := CASE WHEN layout::text <> 'standard' THEN format('%L::%s.snowflake_layout', layout, home) END;
	parting text[];
	recreating text[];
BEGIN
	EXECUTE format('SELECT ARRAY(SELECT %1$s.snowflake_internal_sequence_steps(%1$s.snowflake_internal_family($1)))', home)
		INTO parting USING keys;
	EXECUTE format('SELECT ARRAY(
		SELECT step FROM unnest($1) WITH ORDINALITY v (view, place), %s.snowflake_internal_view_steps(view) WITH ORDINALITY s
		ORDER BY stage, place, s.ordinality)', home) INTO recreating USING views;

	-- The views go first, from the top.  Queries lock them in that order too, and so cannot deadlock with us.
	RETURN ARRAY(
			SELECT format('DROP RULE %I ON %s;', rulename, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite ON ev_class = view
			WHERE ev_type <> '1' ORDER BY place DESC, rulename)
		|| ARRAY(
			SELECT format('DROP %sVIEW %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC)
		|| parting
		-- One statement a table, so one rewrite.  Partitions and children follow their parent.
		|| ARRAY(
			SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
				attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
			FROM unnest(narrow) WHERE attinhcount = 0
			GROUP BY attrelid ORDER BY attrelid NOT IN (SELECT attrelid FROM unnest(keys)), attrelid)
		|| ARRAY(
			SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.snowflake_nextval(%s); -- no rewrite; ACCESS EXCLUSIVE lock',
				attrelid::regclass, attname, home, argument)
			FROM unnest(keys))
		-- A widened column has lost its statistics.
		|| ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid IN (SELECT attrelid FROM unnest(narrow)) AND NOT relispartition AND relkind <> 'f' ORDER BY oid)
		|| recreating;
END
$$;

COMMENT ON FUNCTION snowflake_internal_steps(pg_attribute[], pg_attribute[], regclass[], snowflake_layout)
	IS 'internal: the statements of a conversion';
