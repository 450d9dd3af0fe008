-- Lists the views, policies, defaults, constraints and functions that may leave out a layout.
WITH reader AS (
    SELECT oid, proname, array_position(proargnames, 'layout') AS place, proargtypes[array_position(proargnames, 'layout') - 1] AS type
    FROM pg_proc
    WHERE pronamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake') AND 'layout' = ANY (proargnames)
        AND proname ~ '^snowflake_(timestamp(_or_null)?|shard|sequence|decode|compose|m.._id|(to|from)_uuid|horizon|advance)$'),
stored (catalog, object, tree) AS (
    SELECT tableoid, oid, ev_action::text FROM pg_rewrite
    UNION ALL SELECT tableoid, oid, concat(polqual, polwithcheck) FROM pg_policy
    UNION ALL SELECT tableoid, oid, concat(prosqlbody, proargdefaults) FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT d.tableoid, d.oid, adbin::text FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE attgenerated = ''
    -- A constraint or a trigger's condition may go on leaving it out, unless the call is for a time such as now().
    UNION ALL SELECT * FROM (SELECT tableoid, oid, conbin::text FROM pg_constraint UNION ALL SELECT tableoid, oid, tgqual::text FROM pg_trigger) d (c, o, tree)
        WHERE o IN (SELECT objid FROM pg_depend JOIN reader ON refobjid = reader.oid WHERE proname ~ 'm.._id|compose')
            AND (tree ~ 'SQLVALUEFUNCTION' OR EXISTS (
                SELECT FROM regexp_matches(tree, 'funcid (\d+) ', 'g') call JOIN pg_proc ON oid = call[1]::oid WHERE provolatile <> 'i'))),
suspect (catalog, object) AS (
    -- A stored tree has more calls that take a layout than it has layouts.  The generator takes one as its first argument.
    SELECT catalog, object FROM stored JOIN pg_depend ON (classid, objid, refclassid) = (catalog, object, 'pg_proc'::regclass)
        JOIN (SELECT DISTINCT type FROM reader) layout ON refobjid IN (SELECT oid FROM reader)
    WHERE (SELECT count(*) FROM regexp_matches(tree, format(':funcid (\d+) ([^{}]*(?=\{[^{}]*type %s ))?', type), 'g') call
            WHERE call[1]::oid IN (SELECT oid FROM reader) OR call[2] IS NOT NULL)
        > regexp_count(tree, format('type %s ', type))
    UNION
    -- A function's source has a call with too few arguments to include the layout.
    SELECT p.tableoid, p.oid FROM pg_proc p, reader,
        concat(repeat('(?:[^()]|\(', 4), '[^()]*', repeat('\))*', 4)) nested
    WHERE p.oid >= 16384 AND strpos(lower(prosrc), reader.proname) > 0
        AND prosrc ~* CASE place WHEN 1 THEN format('\m%s"?\s*\(\s*(\)|shard\M)', reader.proname)
            ELSE format('\m%s"?\s*\((?:(?:[^(),]|\(%2$s\))*,){%3$s}(?:[^(),]|\(%2$s\))*\)', reader.proname, nested, place - 2) END)
SELECT replace(pg_describe_object(catalog, object, 0), 'rule _RETURN on ', '') AS object FROM suspect
WHERE NOT EXISTS (
    SELECT FROM pg_depend JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
    WHERE (classid, objid, extname) = (catalog, object, 'snowflake'))
ORDER BY 1
