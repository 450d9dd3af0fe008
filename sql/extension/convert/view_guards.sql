-- The guards that keep a view's meaning and privileges when it is created again.

-- The statements that lock the views, so that the definitions and privileges that we then read are current.  They start
-- with the outermost, as queries do.  Each is an ALTER that changes nothing, because LOCK TABLE refuses a materialized view.
CREATE OR REPLACE FUNCTION snowflake_internal_view_locks(views regclass[]) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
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
	RETURN ARRAY(
		SELECT format('ALTER TABLE %s OWNER TO %s', view, relowner::regrole)
		FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC);
END
$$;

-- A view's text leaves out the schema of some operators, as in JOIN ... USING, and the search path
-- then decides which operator is meant.  So a conversion adds the schemas of the views' operators to
-- the path.  Afterwards it passes the earlier "uses" as "expected", to make sure that they are unchanged.
CREATE OR REPLACE FUNCTION snowflake_internal_view_operators(views regclass[], expected text[], OUT uses text[], OUT schemas text)
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	SELECT coalesce(array_agg(format('%s: %s', view, o.oid::regoperator)), '{}'), string_agg(DISTINCT oprnamespace::regnamespace::text, ', ')
	INTO uses, schemas
	FROM unnest(views) view JOIN pg_rewrite r ON ev_class = view, LATERAL (
			SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (r.tableoid, r.oid) OFFSET 0) d
		JOIN pg_operator o ON (o.tableoid, o.oid) = (refclassid, refobjid);
	IF NOT (expected @> uses AND expected <@ uses) THEN
		RAISE feature_not_supported USING MESSAGE = 'cannot convert, since views would come to use other operators',
			DETAIL = (SELECT string_agg(DISTINCT use, E'\n') FROM unnest(expected || uses) use WHERE use <> ALL (expected) OR use <> ALL (uses)),
			HINT = 'Convert under the search_path that made them. Or drop such a view yourself, convert, and create it again.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_view_locks(regclass[]) IS 'internal: the statements that lock some views';
COMMENT ON FUNCTION snowflake_internal_view_operators(regclass[], text[]) IS 'internal: the operators that some views use';
