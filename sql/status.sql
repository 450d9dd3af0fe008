\i test/prelude.sql
SELECT count(*) AS before_first_id FROM snowflake_backends WHERE pid = pg_backend_pid();
SELECT ids_issued AS ids, refusals FROM snowflake_status \gset
SELECT max(id) AS last FROM snowflake_nextvals(100) id \gset
SELECT left(pg_temp.try('snowflake_nextval(shard => 1023)'), 5);

SELECT ready, problem, shard_id, shard_source, claim_ends_at, high_water_mark > snowflake_timestamp(:last) AS covered,
	ids_issued - :ids AS ids, refusals - :refusals AS refusals, mark_writes > 0 AS written
FROM snowflake_status;
SELECT ids_issued, last_id = :last AS last FROM snowflake_backends WHERE pid = pg_backend_pid();

-- The drift is the lead of the latest id: here a tick that has not begun.
CREATE EXTENSION snowflake_layouts;
SELECT clock_timestamp() AS start \gset
SELECT snowflake_timestamp(max(id), 'tick=100ms, time=52, sequence=1') AS ahead FROM snowflake_nextvals(20, 'tick=100ms, time=52, sequence=1') id \gset
SELECT :'ahead'::timestamptz - :'start' > '800 ms' AS burst,
	drift BETWEEN :'ahead'::timestamptz - clock_timestamp() AND '1 s' AS drift FROM snowflake_status;

-- It answers when the generator cannot, and asking counts as no refusal.
SET snowflake.shard_id = 2000;
SELECT ready, problem, shard_id, refusals - :refusals AS refusals FROM snowflake_status;
SELECT ready, problem, shard_id FROM snowflake_status('instagram');
DROP EXTENSION snowflake_layouts;
SELECT ready, problem FROM snowflake_status('instagram');
SELECT pg_temp.try('snowflake_status(NULL)');

-- Another role sees that we are there, and nothing more.
CREATE ROLE regress_snowflake_watcher;
SET ROLE regress_snowflake_watcher;
SELECT ids_issued, last_id, waits FROM snowflake_backends WHERE pid = pg_backend_pid();
SELECT ready FROM snowflake_status;
RESET ROLE;
GRANT pg_read_all_stats TO regress_snowflake_watcher;
SET ROLE regress_snowflake_watcher;
SELECT ids_issued FROM snowflake_backends WHERE pid = pg_backend_pid();
RESET ROLE;
DROP ROLE regress_snowflake_watcher;
