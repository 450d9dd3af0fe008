\i test/prelude.sql
-- A COPY that has to load the library first is not batched.
LOAD 'snowflake';
CREATE TABLE batched (id bigint DEFAULT snowflake_nextval(), n int);
CREATE TABLE one_by_one (id bigint DEFAULT snowflake_nextval() + 0 * random()::int, n int);

-- COPY inserts in batches, which take far less WAL.
SELECT pg_current_wal_insert_lsn() AS start \gset
COPY batched (n) FROM PROGRAM 'seq 20000';
SELECT pg_current_wal_insert_lsn() AS middle \gset
COPY one_by_one (n) FROM PROGRAM 'seq 20000';
SELECT :'middle'::pg_lsn - :'start' < 0.6 * (pg_current_wal_insert_lsn() - :'middle') AS in_batches;
SELECT count(*), bool_and(id > previous) AS increasing
FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous FROM batched) s;

-- So it does under each form of snowflake_next_id.
CREATE EXTENSION snowflake_layouts;
CREATE TABLE renamed (n int, a bigint DEFAULT snowflake_next_id(), b bigint DEFAULT snowflake_next_id('js53'),
	c bigint DEFAULT snowflake_next_id('instagram', NULL));
SELECT pg_current_wal_insert_lsn() AS start \gset
COPY renamed (n) FROM PROGRAM 'seq 20000';
SELECT (pg_current_wal_insert_lsn() - :'start') / 20000 < 65 AS in_batches;
INSERT INTO renamed DEFAULT VALUES;
SELECT count(DISTINCT a) AS a, count(DISTINCT b) AS b, count(DISTINCT c) AS c,
	bool_and(snowflake_timestamp(a, 'standard') BETWEEN now() - interval '1 hour' AND now() + '1 hour'
		AND snowflake_timestamp(b, 'js53') BETWEEN now() - interval '1 hour' AND now() + '1 hour'
		AND snowflake_shard(c, 'instagram') = 7) AS in_their_layouts
FROM renamed;

-- A function that uses its argument twice still gets one id.
CREATE FUNCTION difference(x bigint) RETURNS bigint LANGUAGE sql RETURN x - x;
CREATE TABLE forms (n int, zero bigint DEFAULT difference(snowflake_nextval()),
	id snowflake_id DEFAULT snowflake_nextval(shard => NULL, layout => 'js53'::text));
COPY forms (n) FROM PROGRAM 'seq 500';
SET cpu_operator_cost = 0;
COPY forms (n) FROM PROGRAM 'seq 500';
RESET cpu_operator_cost;
SELECT count(DISTINCT id), max(id) < 2 ^ 53 AS js53, bool_and(zero = 0) AS once FROM forms;
DROP EXTENSION snowflake_layouts;

-- A new column gets an id for each row: during a COPY, and after one fails.
CREATE FUNCTION add_column() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	ALTER TABLE forms ADD COLUMN during bigint DEFAULT snowflake_nextval();
	RETURN NEW;
END $$;
CREATE TRIGGER add_column BEFORE INSERT ON one_by_one FOR EACH ROW EXECUTE FUNCTION add_column();
COPY one_by_one (n) FROM PROGRAM 'seq 1';
\set VERBOSITY sqlstate
COPY batched (n) FROM PROGRAM 'echo x';
ALTER TABLE forms ADD COLUMN after bigint DEFAULT snowflake_nextval();
SELECT count(DISTINCT during) AS during, count(DISTINCT after) AS after FROM forms;

-- A setting on the function holds in COPY too.
BEGIN;
ALTER FUNCTION snowflake_nextval SET snowflake.shard_id = 5;
COPY batched (n) FROM PROGRAM 'echo 0';
SELECT snowflake_shard(id) FROM batched WHERE n = 0;
ROLLBACK;

-- The right to snowflake_nextval() is what counts.
BEGIN;
CREATE ROLE regress_loader;
GRANT INSERT ON batched TO regress_loader;
SAVEPOINT granted;
REVOKE EXECUTE ON FUNCTION snowflake_nextval_in_copy FROM PUBLIC;
SET ROLE regress_loader;
COPY batched (n) FROM stdin;
1
\.
ROLLBACK TO granted;
GRANT pg_execute_server_program TO regress_loader;
REVOKE EXECUTE ON FUNCTION snowflake_nextval FROM PUBLIC;
SET ROLE regress_loader;
COPY batched (n) FROM PROGRAM 'true';
ROLLBACK;

DROP TABLE batched, renamed, one_by_one, forms;
DROP FUNCTION difference, add_column;
