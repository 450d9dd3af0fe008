-- Makes the table "logs" the first partition of a new parent, while it is in use.  Run it with psql.
-- See "Partitioning a live table" in docs/partitions.md, and put in the names of your own tables.

SET TimeZone = 'UTC';
SET lock_timeout = '5s';
SELECT snowflake_min_id(current_date + 2, 'standard') AS bound \gset
BEGIN;
ALTER TABLE logs DROP CONSTRAINT IF EXISTS early, ADD CONSTRAINT early CHECK (id < :bound) NOT VALID;
COMMIT;
ALTER TABLE logs VALIDATE CONSTRAINT early;

BEGIN;
LOCK TABLE alerts, errors, logs, hosts;  -- in the order in which your queries lock them

-- Write the statements now, while the name "logs" still prints for the old table.
CREATE TEMP TABLE moves ON COMMIT DROP AS
    SELECT 1 AS stage, format('ALTER TABLE logs OWNER TO %s', relowner::regrole) AS statement
    FROM pg_class WHERE oid = 'logs'::regclass
    UNION SELECT 2, format('GRANT %s %s ON logs TO %s %s', privilege_type, col,
        coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM (SELECT NULL, relacl FROM pg_class WHERE oid = 'logs'::regclass UNION ALL
        SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = 'logs'::regclass) a (col, acl), aclexplode(acl)
    UNION SELECT 2, format('ALTER TABLE logs ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = 'logs'::regclass AND confrelid NOT IN (0, conrelid)
    UNION SELECT 2, format('DROP TRIGGER %I ON logs_old; %s', tgname, pg_get_triggerdef(oid, true))
    FROM pg_trigger WHERE tgrelid = 'logs'::regclass AND NOT tgisinternal AND tgenabled = 'O'
    UNION SELECT 3, format('ALTER TABLE %s DROP CONSTRAINT %2$I, ADD CONSTRAINT %2$I %3$s NOT VALID',
        conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE confrelid = 'logs'::regclass AND conrelid <> confrelid AND conparentid = 0
    UNION SELECT 3, format('CREATE OR REPLACE VIEW %s %s AS %s', v.oid::regclass,
        'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(v.oid))
    FROM pg_depend JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) JOIN pg_class v ON v.oid = ev_class
    WHERE refobjid = 'logs'::regclass AND relkind = 'v';

ALTER TABLE logs RENAME TO logs_old;
ALTER INDEX logs_pkey RENAME TO logs_old_pkey;
CREATE TABLE logs (LIKE logs_old INCLUDING ALL) PARTITION BY RANGE (id);
ALTER TABLE logs DROP CONSTRAINT early;
SELECT statement FROM moves WHERE stage < 3 ORDER BY stage \gexec
ALTER TABLE logs ATTACH PARTITION logs_old FOR VALUES FROM (MINVALUE) TO (:bound);
ALTER TABLE logs_old DROP CONSTRAINT early;
SELECT statement FROM moves WHERE stage = 3 \gexec
SELECT snowflake_create_partitions('logs', '1 day', now(), now() + interval '7 days');

DO $$
DECLARE
    behind text := (
        SELECT string_agg(DISTINCT object, ', ') FROM (
            SELECT pg_describe_object(classid, objid, objsubid) FROM pg_class t JOIN pg_depend d
                ON (refclassid, refobjid) IN ((t.tableoid, t.oid), ('pg_type'::regclass, t.reltype))
            WHERE t.oid = 'logs_old'::regclass AND CASE classid
                WHEN 'pg_constraint'::regclass THEN objid IN (SELECT oid FROM pg_constraint WHERE confrelid = t.oid AND conparentid = 0)
                WHEN 'pg_trigger'::regclass THEN objid IN (SELECT oid FROM pg_trigger WHERE tgparentid = 0)
                WHEN 'pg_class'::regclass THEN deptype = 'n' OR deptype = 'i' AND refobjsubid > 0
                ELSE classid <> ALL ('{pg_attrdef, pg_type, pg_statistic_ext}'::regclass[]) END
            UNION SELECT 'row security' FROM pg_class WHERE oid = 'logs_old'::regclass AND relrowsecurity
            UNION SELECT 'the replica identity' FROM pg_class
            WHERE oid = 'logs_old'::regclass AND relreplident <> 'd') objects (object));
BEGIN
    IF behind IS NOT NULL THEN
        RAISE 'these would stay with logs_old: %', behind USING HINT = 'Move them too, or drop the constraint "early".';
    END IF;
END $$;
COMMIT;

ALTER TABLE alerts VALIDATE CONSTRAINT alerts_log_id_fkey;
