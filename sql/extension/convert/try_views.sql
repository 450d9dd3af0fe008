-- A view may stop being valid, as by passing an id to a function of an integer.
-- To learn that before any table is rewritten, create the views over empty,
-- temporary, widened copies of their tables, and roll back.  Some views fail over
-- copies that are not widened too, such as one that passes on a whole row.  Those are not reported.
--
-- The copies have no index but the primary key, on which a GROUP BY may rely, since building any
-- other could call its functions.  Creating a view can still check a constant against a domain,
-- and all DDL fires event triggers.  So nothing is tried where either could run another role's code.

CREATE OR REPLACE FUNCTION snowflake_internal_try_views(narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	untried CONSTANT text := 'If a view works only with the present types, the real run will fail and change nothing.';
	hindrance text;
	copies text[];
	widenings text[];
	openings text[];
	path text;
	tables text[];
	steps text[];
	step text;
	widen boolean;
	tried int;
	failed int;
BEGIN
	IF views = '{}' THEN
		RETURN;
	END IF;

	-- The trial's search path would decide what an event trigger's names mean, unless its function has a path of its own.
	SELECT min(name COLLATE "C") INTO hindrance FROM (
		SELECT 'domain ' || contypid::regtype FROM pg_constraint
		WHERE contypid >= 16384 AND @extschema@.snowflake_internal_other_role(tableoid::regclass, oid, true) IS NOT NULL
		UNION ALL
		SELECT format('event trigger %I', evtname)
		FROM pg_event_trigger JOIN pg_proc p ON p.oid = evtfoid JOIN pg_language l ON l.oid = prolang
		WHERE evtenabled <> 'D' AND coalesce(evttags && '{CREATE TABLE, ALTER TABLE, CREATE VIEW}', true)
			AND (@extschema@.snowflake_internal_other_role(p.tableoid::regclass, p.oid, false) IS NOT NULL
				OR lanname <> 'c' AND NOT EXISTS (SELECT FROM unnest(proconfig) setting WHERE starts_with(setting, 'search_path=')))) found (name);
	IF hindrance IS NOT NULL THEN
		RAISE NOTICE 'the views were not tried with bigint columns, because % could run another role''s code', hindrance USING HINT = untried;
		RETURN;
	END IF;

	-- With the tables' schemas in the path, the views print their names unqualified, and so the new views find the copies.
	SELECT 'pg_catalog, ' || string_agg(DISTINCT relnamespace::regnamespace::text, ', ') INTO path
	FROM pg_class WHERE oid IN (SELECT attrelid FROM unnest(narrow) UNION SELECT unnest(views)::oid);
	SELECT array_agg(format('CREATE TEMP TABLE %I (LIKE %s%s)', relname, tbl,
			(SELECT ', ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = tbl AND contype = 'p'))),
		array_agg(format('ALTER TABLE pg_temp.%I %s', relname, changes))
	INTO copies, widenings
	FROM (SELECT attrelid::regclass AS tbl, string_agg(format('ALTER %I TYPE bigint', attname), ', ') AS changes
			FROM unnest(narrow) GROUP BY attrelid) widened
		JOIN pg_class c ON c.oid = tbl
	WHERE tbl IN (
		SELECT refobjid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v
			JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid));
	openings := ARRAY(
		SELECT format('CREATE TEMP VIEW %I AS', (SELECT relname FROM pg_class WHERE oid = v)) FROM unnest(views) v);

	FOREACH widen IN ARRAY ARRAY[true, false] LOOP
		tried := 0;
		tables := CASE WHEN widen THEN copies || widenings ELSE copies END;
		BEGIN
			PERFORM set_config('client_min_messages', 'error', true);

			-- While this path holds, we spell out the schema of every name that we use.
			PERFORM set_config('search_path', path, true);
			steps := ARRAY(
				SELECT pg_catalog.textcat(opening, pg_catalog.pg_get_viewdef(v::pg_catalog.oid))
				FROM ROWS FROM (pg_catalog.unnest(openings), pg_catalog.unnest(views)) AS pair (opening, v));
			FOREACH step IN ARRAY tables LOOP
				EXECUTE step;
			END LOOP;
			FOREACH step IN ARRAY steps LOOP
				tried := pg_catalog.int4pl(tried, 1);
				EXECUTE step;
			END LOOP;
			tried := NULL;
			RAISE 'roll back';
		EXCEPTION
			WHEN undefined_function OR ambiguous_function OR datatype_mismatch OR cannot_coerce THEN
				IF widen AND tried > 0 THEN
					failed := tried;
					fact := format('%s would no longer be valid: %s',
						pg_describe_object('pg_class'::regclass, views[tried], 0), SQLERRM);
				END IF;
			-- Any other error says nothing about the views.  For example, the server may be a standby.
			WHEN OTHERS THEN
				IF widen AND tried IS NOT NULL THEN
					RAISE NOTICE 'the views were not tried with bigint columns: %', SQLERRM USING HINT = untried;
				END IF;
		END;
		IF failed IS NULL OR (NOT widen AND tried <= failed) THEN
			RETURN;
		END IF;
	END LOOP;
	way_out := 'Make such a view, and the functions that it calls, work with bigint first.';
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_try_views(pg_attribute[], regclass[])
	IS 'internal: the first view that widened columns would break';
