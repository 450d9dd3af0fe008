-- The steps that create a view again as it is now.  The steps of stage 1 create the view
-- and grant its privileges.  The steps of stage 2 may need the other views to exist.

CREATE OR REPLACE FUNCTION snowflake_internal_view_steps(view regclass) RETURNS TABLE (stage int, step text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	v pg_class := (SELECT c FROM pg_class c WHERE oid = view);
	kind text := CASE v.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END;
	-- The roles to which ALTER DEFAULT PRIVILEGES would give rights on a new view.
	presumed oid[] := ARRAY(
		SELECT grantee FROM pg_default_acl LEFT JOIN aclexplode(defaclacl) ON true
		WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
	exact boolean := v.relacl IS NOT NULL OR cardinality(presumed) > 0;
BEGIN
	RETURN QUERY VALUES
		(1, concat_ws(' ', 'CREATE', kind, view,
			(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = v.relam),
			(SELECT 'WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
			FROM (SELECT '', v.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = v.reltoastrelid)
				lists (prefix, options), pg_options_to_table(options)),
			(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = v.reltablespace),
			'AS' || rtrim(pg_get_viewdef(view), ';'), CASE v.relkind WHEN 'm' THEN 'WITH NO DATA' END) || ';'),
		(1, format('ALTER %s %s OWNER TO %s;', kind, view, v.relowner::regrole));

	RETURN QUERY
		SELECT 1, format('REVOKE ALL ON %s FROM %s;', view,
			string_agg(DISTINCT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', '))
		FROM unnest(presumed || v.relowner) role HAVING exact;
	RETURN QUERY
		SELECT 1, format('GRANT %s ON %s TO %s%s;', string_agg(privilege_type || columns, ', '), view,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM (SELECT '', coalesce(v.relacl, acldefault('r', v.relowner)) WHERE exact
				UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = view) lists (columns, acl),
			aclexplode(acl) WITH ORDINALITY
		GROUP BY columns, grantee, is_grantable ORDER BY columns, min(ordinality);

	RETURN QUERY
		SELECT 2, format('ALTER %s %s ALTER COLUMN %I SET %s;', kind, view, attname, setting)
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
			(SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)),
			'STATISTICS ' || nullif(attstattarget, -1),
			'STORAGE ' || ('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}'::jsonb ->> nullif(attstorage, typstorage)::text),
			'COMPRESSION ' || ('{"p": "pglz", "l": "lz4"}'::jsonb ->> attcompression::text),
			-- The other entries of attoptions are the server's own, and cannot be set.
			(SELECT '(' || string_agg(option, ', ') || ')' FROM unnest(attoptions) option WHERE option LIKE 'n_distinct%')]) setting
		WHERE attrelid = view AND attnum > 0 AND setting IS NOT NULL ORDER BY attnum;
	RETURN QUERY
		SELECT 2, statement || ';' FROM pg_index JOIN pg_class i ON i.oid = indexrelid, unnest(ARRAY[
			pg_get_indexdef(i.oid),
			(SELECT format('ALTER INDEX %s SET TABLESPACE %I', i.oid::regclass, spcname) FROM pg_tablespace WHERE oid = i.reltablespace),
			CASE WHEN indisclustered THEN format('ALTER %s %s CLUSTER ON %I', kind, view, i.relname) END]
			|| ARRAY(
				SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', i.oid::regclass, attnum, attstattarget)
				FROM pg_attribute WHERE attrelid = i.oid AND attstattarget >= 0)) WITH ORDINALITY AS s (statement, n)
		WHERE indrelid = view AND statement IS NOT NULL ORDER BY i.oid, n;
	RETURN QUERY SELECT 2, pg_get_triggerdef(oid) || ';' FROM pg_trigger WHERE tgrelid = view ORDER BY oid;
	RETURN QUERY SELECT 2, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = view AND ev_type <> '1' ORDER BY oid;

	RETURN QUERY
		SELECT 2, format('COMMENT ON %s %s IS %L;', CASE WHEN objsubid > 0 THEN 'COLUMN' ELSE upper(type) END, identity, description)
		FROM (SELECT v.oid, 'pg_class'::regclass::oid
				UNION ALL SELECT indexrelid, 'pg_class'::regclass FROM pg_index WHERE indrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_trigger WHERE tgrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_rewrite WHERE ev_class = view) parts (objoid, classoid)
			JOIN pg_description USING (objoid, classoid), pg_identify_object(classoid, objoid, objsubid)
		ORDER BY objoid, objsubid;

	-- A refresh runs as the owner, whoever asks for it.
	IF v.relkind = 'm' AND v.relispopulated THEN
		RETURN QUERY VALUES (2, format('REFRESH MATERIALIZED VIEW %s; -- runs its query', view)), (2, format('ANALYZE %s;', view));
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_view_steps(regclass) IS 'internal: the statements that create a view again';
