-- The guards that keep a view's meaning and privileges when it is created again.

-- Locks the views, so that the definitions and privileges that we then read are current.  It starts with the outermost,
-- as queries do.  It takes each lock by an ALTER that changes nothing, because LOCK TABLE refuses a materialized view.
CREATE OR REPLACE FUNCTION snowflake_internal_hold_views(views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	isolation text := current_setting('transaction_isolation');
BEGIN
	IF views <> '{}' AND isolation NOT LIKE 'read%' THEN
		RAISE invalid_transaction_state USING
			MESSAGE = format('cannot create views again in a %s transaction', isolation),
			DETAIL = 'Changes to them since the transaction began would be undone.',
			HINT = 'Convert after BEGIN ISOLATION LEVEL READ COMMITTED.';
	END IF;
	PERFORM @extschema@.snowflake_internal_run(ARRAY(
		SELECT format('ALTER TABLE %s OWNER TO %s', view, relowner::regrole)
		FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC), path);
END
$$;

-- A view's text leaves out the schema of some operators, as in JOIN ... USING, and the search
-- path then decides which operator is meant.  So add the schemas of the views' operators to
-- the path, and make sure afterwards that the new views use the same operators.
CREATE OR REPLACE FUNCTION snowflake_internal_run_with_views(steps text[], views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	names text[] := views;
	operators CONSTANT text := $q$
		SELECT coalesce(array_agg(format('%s: %s', view, o.oid::regoperator)), '{}'),
			string_agg(DISTINCT oprnamespace::regnamespace::text, ', ')
		FROM unnest($1) view JOIN pg_rewrite r ON ev_class = view::regclass, LATERAL (
				SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (r.tableoid, r.oid) OFFSET 0) d
			JOIN pg_operator o ON (o.tableoid, o.oid) = (refclassid, refobjid)$q$;
	before text[];
	after text[];
	schemas text;
BEGIN
	EXECUTE operators INTO before, schemas USING names;
	PERFORM @extschema@.snowflake_internal_run(steps, concat_ws(', ', nullif(path, ''), schemas));
	EXECUTE operators INTO after, schemas USING names;
	IF NOT (before @> after AND before <@ after) THEN
		RAISE feature_not_supported USING MESSAGE = 'cannot convert, since views would come to use other operators',
			DETAIL = (SELECT string_agg(DISTINCT use, E'\n') FROM unnest(before || after) use WHERE use <> ALL (before) OR use <> ALL (after)),
			HINT = 'Convert under the search_path that made them. Or drop such a view yourself, convert, and create it again.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_hold_views(regclass[], text) IS 'internal: lock the views that are to be created again';
COMMENT ON FUNCTION snowflake_internal_run_with_views(text[], regclass[], text)
	IS 'internal: run statements that create views again';
