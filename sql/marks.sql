\i test/prelude.sql
SELECT snowflake_nextval() AS id \gset
SELECT to_timestamp(last_value / 1e9) - snowflake_timestamp(:id) BETWEEN '1 ms' AND '3 s' AS covered FROM snowflake_mark;

-- Advancing: the highest shard's last id, half a second from now.
SELECT snowflake_max_id(clock_timestamp() + '0.5 s') AS target \gset
SELECT snowflake_advance(:target);
SELECT snowflake_nextval() > :target AS advanced;
SELECT snowflake_advance(0), snowflake_advance(NULL);
SELECT snowflake_nextval() > :target AS never_back;
SELECT split_part(pg_temp.try(call), E'\n', 1) AS error
FROM (VALUES ('snowflake_advance(-1)'), ('snowflake_advance(9000000000000000000)')) v(call);

BEGIN READ ONLY;
SELECT pg_temp.try('snowflake_advance(1)'), pg_temp.try('snowflake_reset_mark()');
COMMIT;

CREATE ROLE regress_snowflake_user;
SET ROLE regress_snowflake_user;
SELECT pg_temp.try(call)
FROM (VALUES ('snowflake_advance(1)'), ('snowflake_reset_mark()'), ($$setval('snowflake_mark', 1)$$)) v(call);
RESET ROLE;
DROP ROLE regress_snowflake_user;

-- A wild value is refused but not remembered; a low one is put right.
SELECT setval('snowflake_mark', 9223372036854775807);
SELECT split_part(pg_temp.try('snowflake_nextval()'), E'\n', 1) AS error;
SELECT setval('snowflake_mark', 0, false);
SELECT snowflake_nextval() AS id \gset
SELECT to_timestamp(last_value / 1e9) - snowflake_timestamp(:id) BETWEEN '1 ms' AND '3 s' AS covered FROM snowflake_mark;

-- A reset on a healthy server gives up nothing that was issued.
SELECT snowflake_reset_mark() > snowflake_timestamp(:id) AS old_mark;
SELECT snowflake_nextval() > :id AS ascends;
