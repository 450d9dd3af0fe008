\i test/prelude.sql
CREATE EXTENSION snowflake_layouts;
CREATE ROLE regress_partition_owner;
CREATE SCHEMA "Parts" AUTHORIZATION regress_partition_owner;
SET search_path = "Parts", public;
SET ROLE regress_partition_owner;

-- The partitions that a new table would get, by the times of their bounds.
CREATE FUNCTION periods(zone text, step interval, start text, stop text, layout snowflake_layout = 'standard')
	RETURNS TABLE (name name, since timestamptz, hours numeric) LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('TimeZone', zone, true);
	CREATE TABLE t (id bigint) PARTITION BY RANGE (id);
	PERFORM snowflake_create_partitions('t', step, start::timestamptz, stop::timestamptz, layout);
	ASSERT NOT EXISTS (SELECT snowflake_create_partitions('t', step, start::timestamptz, stop::timestamptz, layout));
	RETURN QUERY
		SELECT relname, low, trim_scale(extract(epoch FROM snowflake_timestamp(ids[2]::bigint, layout) - low) / 3600)
		FROM pg_inherits JOIN pg_class ON oid = inhrelid,
			regexp_match(pg_get_expr(relpartbound, oid), '(\d+)\D+(\d+)?') ids,
			coalesce(snowflake_timestamp_or_null(ids[1]::bigint, layout), (snowflake_layout_info(layout)).epoch) low
		WHERE inhparent = 't'::regclass ORDER BY low;
	DROP TABLE t;
END $$;

SELECT * FROM periods('UTC', '1 year', '2025-06-01', '2026-01-02');
SELECT * FROM periods('Europe/Berlin', '1 month', '2025-01-01', '2025-04-01');
SELECT * FROM periods('UTC', '7 days', '2025-12-25', '2026-01-01', 'sonyflake');
SELECT * FROM periods('America/New_York', '1 day', '2025-03-09', '2025-03-11');
SELECT * FROM periods('America/New_York', '24 hours', '2025-11-02 12:00', '2025-11-02 12:00');
SELECT * FROM periods('America/New_York', '1 hour', '2025-03-09 01:00', '2025-03-09 04:00');
SELECT * FROM periods('America/New_York', '60 min', '2025-11-02 00:30', '2025-11-02 02:30');
SELECT * FROM periods('Asia/Kathmandu', '1 hour', '2025-05-01 10:10', '2025-05-01 10:20');
-- Midnight twice, no midnight, a shift of half an hour, and a day that never was.
SELECT * FROM periods('America/Havana', '1 day', '2025-11-02 00:30-04', '2025-11-03');
SELECT * FROM periods('America/Havana', '1 day', '2025-03-08', '2025-03-11');
SELECT * FROM periods('Australia/Lord_Howe', '1 hour', '2025-10-05 01:00', '2025-10-05 04:00');
SELECT * FROM periods('Pacific/Apia', '1 day', '2011-12-29', '2012-01-01', 'twitter');
-- The layout's last partition has no upper bound.
SELECT * FROM periods('UTC', '1 year', '2094-01-01', '2095-01-01');

-- An empty table takes new ids at once, and partitions belong to its owner.
CREATE TABLE live (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53')) PARTITION BY RANGE (id);
RESET ROLE;
SELECT count(*) FROM snowflake_create_partitions('live', '1 day', now(), now() + '2 days');
SELECT DISTINCT relowner::regrole FROM pg_partition_tree('live') JOIN pg_class ON oid = relid;
SET ROLE regress_partition_owner;
INSERT INTO live DEFAULT VALUES RETURNING tableoid <> 'live'::regclass AS routed;
RESET ROLE;
DROP EXTENSION snowflake_layouts;
SET ROLE regress_partition_owner;

-- Long names are cut between characters, and stay distinct.
CREATE TABLE "A ""b"" ééééééééééééééééééééééééééé1" (id bigint) PARTITION BY RANGE (id);
CREATE TABLE "A ""b"" ééééééééééééééééééééééééééé2" (id bigint) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions(oid, '1 day', '2025-05-01', '2025-05-02')
FROM pg_class WHERE relname LIKE 'A "b"%' ORDER BY relname;

CREATE TABLE t (id bigint) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF t DEFAULT;
CREATE TABLE narrow (id int) PARTITION BY RANGE (id);
CREATE TABLE hashed (id bigint) PARTITION BY HASH (id);
SELECT snowflake_create_partitions('t', '1 day', '2025-05-10', '2025-05-11');
INSERT INTO t VALUES (snowflake_min_id('2025-06-02 12:00', 'standard'));
SELECT pg_temp.try('snowflake_create_partitions(' || arguments || ')') FROM unnest(ARRAY[
	$$'t', '1 day', '2025-06-01', '2025-06-04'$$,
	$$'t', '1 hour', '2026-01-01', timestamptz '2026-01-01' + '10001 hours'$$,
	$$'t', '1 hour', '2026-01-01', '200000-01-01'$$,
	$$'t', '30 days', '2026-01-01', '2026-02-01'$$,
	$$'t', '-1 day', '2026-01-01', '2026-02-01'$$,
	$$'t', '1 day', '2026-02-01', '2026-01-01'$$,
	$$'t', '1 day', '2026-01-01', 'infinity'$$,
	$$'t', '1 day', NULL, '2026-01-01'$$,
	$$'t', '1 year', '2020-01-01', '2026-01-01'$$,
	$$'t', '1 year', '2094-01-01', '2096-01-01'$$,
	$$'t', '1 day', '2026-07-01', '2026-07-02', 'epoch=2026-06-01'$$,
	$$'live', '1 day', '2026-01-01', '2026-01-02', 'standard'$$,
	$$'rest', '1 day', '2026-01-01', '2026-01-02'$$,
	$$'narrow', '1 day', '2026-01-01', '2026-01-02'$$,
	$$'hashed', '1 day', '2026-01-01', '2026-01-02'$$]) arguments;
SELECT relid FROM pg_partition_tree('t') ORDER BY relid::text;

-- After a change of time zone or step, the parts of a period that are not covered get partitions.
CREATE TABLE moved (id bigint) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('moved', '1 day', '2025-05-10', '2025-05-12');
SET TimeZone = 'America/New_York';
SELECT snowflake_create_partitions('moved', '1 day', '2025-05-11', '2025-05-13');
SET TimeZone = 'UTC';
SELECT snowflake_create_partitions('moved', '1 month', '2025-05-11', '2025-06-02');
SELECT snowflake_create_partitions('moved', '1 hour', '2025-06-30 22:00', '2025-07-01 01:00');
SELECT partition, snowflake_timestamp(low, 'standard') AS since, low = lag(high) OVER (ORDER BY low) AS adjoins
FROM snowflake_internal_partition_bounds('moved') ORDER BY low;

-- The layout is the key's, however its default is written.
CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE RETURN 'epoch=2020-01-01'::snowflake_layout;
CREATE TABLE named (id bigint DEFAULT snowflake_nextval(layout => 'twitter')) PARTITION BY RANGE (id);
CREATE TABLE by_function (id bigint DEFAULT snowflake_nextval(app_layout())) PARTITION BY RANGE (id);
RESET ROLE;
CREATE EXTENSION snowflake_layouts;
SET ROLE regress_partition_owner;
SELECT count(*) FROM unnest('{named, by_function}'::regclass[]) p, snowflake_create_partitions(p, '1 day', now(), now() + '1 day');
INSERT INTO named DEFAULT VALUES;
INSERT INTO by_function DEFAULT VALUES;

-- A copy without the default has no layout, so with the switch a call must name one.
CREATE TABLE copied (LIKE by_function) PARTITION BY RANGE (id);
SELECT pg_temp.try($$snowflake_drop_partitions('copied', now())$$), pg_temp.try($$snowflake_create_partitions('copied', '1 day', now(), now())$$);
RESET ROLE;
DROP EXTENSION snowflake_layouts;
SET ROLE regress_partition_owner;
ALTER TABLE copied ADD other bigint DEFAULT snowflake_nextval('js53');
SELECT pg_temp.try($$snowflake_drop_partitions('copied', now())$$);

-- Covered periods are skipped, and the one in which the old ids end is made shorter.
RESET ROLE;
CREATE EXTENSION snowflake_layouts;
SET ROLE regress_partition_owner;
CREATE TABLE aged (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53')) PARTITION BY RANGE (id);
CREATE TABLE aged_old PARTITION OF aged FOR VALUES FROM (MINVALUE) TO (snowflake_min_id('2025-03-02 12:00', 'js53'));
CREATE TABLE aged_rest PARTITION OF aged DEFAULT;
CREATE TABLE aged_last PARTITION OF aged FOR VALUES FROM (snowflake_min_id('2025-06-01', 'js53')) TO (MAXVALUE);
SELECT snowflake_create_partitions('aged', '1 month', '2025-04-01', '2025-05-01');
SELECT snowflake_create_partitions('aged', '1 day', '2025-03-01', '2025-03-05');
SELECT snowflake_create_partitions('aged', '1 day', '2025-04-29', '2025-05-02');
INSERT INTO aged VALUES (1), (snowflake_min_id('2025-03-02 12:00', 'js53')) RETURNING tableoid::regclass;
RESET ROLE;
DROP EXTENSION snowflake_layouts;
SET ROLE regress_partition_owner;

-- Dropping takes whole partitions only, and never one that may hold untimed ids.
SELECT snowflake_drop_partitions('aged', '2025-03-04 23:59:59.999', dry_run => true);
SELECT snowflake_drop_partitions('aged', '2025-03-05', dry_run => true);
CREATE TABLE needs (id bigint REFERENCES aged);
INSERT INTO needs SELECT max(id) FROM aged;
SELECT left(pg_temp.try('snowflake_drop_partitions(' || arguments || ')'), 5) FROM unnest(ARRAY[
	$$'aged', now()$$, $$'aged', now(), 'standard'$$, $$'aged', NULL$$, $$'hashed', now()$$]) arguments;
TRUNCATE needs;
SELECT snowflake_drop_partitions('aged', '-infinity');
SELECT snowflake_drop_partitions('aged', now());
SELECT relid FROM pg_partition_tree('aged') ORDER BY relid::text;
CREATE TABLE young (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('young', '1 hour', '2025-01-01', '2025-01-02 01:00');
SELECT snowflake_drop_partitions('young', now());

-- A time in the future, as from a wrong sign, drops nothing.
SELECT pg_temp.try($$snowflake_drop_partitions('live', '2090-01-01')$$);
SELECT left(pg_temp.try('snowflake_drop_partitions(' || arguments || ')'), 5) FROM unnest(ARRAY[
	$$'live', now() + interval '90 days'$$, $$'live', now() + interval '1 hour', dry_run => true$$, $$'live', 'infinity'$$]) arguments;
SELECT count(*) FROM live;

-- New ids from a sequence go to an old partition, which must not be dropped for its age.
SELECT count(*) FROM snowflake_create_partitions('young', '1 day', '2025-06-01', '2025-06-02');
CREATE SEQUENCE young_ids;
ALTER TABLE young ALTER id SET DEFAULT nextval('young_ids');
SELECT pg_temp.try($$snowflake_drop_partitions('young', now())$$);
ALTER TABLE young ALTER id DROP DEFAULT, ALTER id SET NOT NULL, ALTER id ADD GENERATED ALWAYS AS IDENTITY;
SELECT left(pg_temp.try($$snowflake_drop_partitions('young', now())$$), 5);
SELECT snowflake_drop_partitions('young', now(), 'standard');
SELECT count(*) AS of_a_dropped_table FROM snowflake_internal_partition_bounds(0);

RESET ROLE;
SET client_min_messages = warning;
DROP SCHEMA "Parts" CASCADE;
DROP ROLE regress_partition_owner;
