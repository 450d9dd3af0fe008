CREATE SEQUENCE plain;
CREATE SEQUENCE cached CACHE 1000;

\i test/bench/instagram.sql

-- A ticket server: one row, updated for each id.
CREATE TABLE ticket AS SELECT 0::bigint AS id;

-- Waits until ids are back on the clock, so that a burst has the whole drift.
CREATE FUNCTION rest() RETURNS void LANGUAGE sql
	RETURN (SELECT pg_sleep_for(drift + '50 ms') FROM snowflake_status);

-- This backend's CPU time in ns, and its private memory in kB.
CREATE FUNCTION cpu() RETURNS bigint LANGUAGE sql
	RETURN split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::bigint;
CREATE FUNCTION memory() RETURNS bigint LANGUAGE sql
	RETURN substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)')::bigint;

CREATE SCHEMA portable;
SET search_path = portable;
\i sql/portable.sql
SELECT snowflake_set_shard(7);
