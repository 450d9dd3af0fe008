\i test/prelude.sql
CREATE TEMP TABLE a (id snowflake_id PRIMARY KEY DEFAULT snowflake_nextval());
CREATE TEMP TABLE b (id bigint PRIMARY KEY REFERENCES a ON DELETE CASCADE);
CREATE TEMP TABLE c (id snowflake_id REFERENCES b ON DELETE CASCADE);
INSERT INTO a VALUES (1), (9007199254740993), ('3'), (' 4 '::text), ('5'::varchar), (6::smallint), (7.0);
INSERT INTO b SELECT id FROM a WHERE id IN (1, 3, 9007199254740993);
INSERT INTO c TABLE b;

SELECT to_json(id), row_to_json(c), json_build_object('id', id), to_jsonb(ARRAY[id]), jsonb_agg(c) OVER ()
FROM c ORDER BY id;
SELECT id FROM json_populate_recordset(NULL::a, '[{"id": "9007199254740993"}, {"id": 2}]');
SELECT to_json(coalesce(id, 0)) AS keeps_the_type, to_json(id + 0) AS is_a_bigint, id::int, id::numeric, id::text,
	snowflake_sequence(id) FROM a WHERE id = '3';
SELECT to_json(max(id)), to_json(max(id)::snowflake_id), count(DISTINCT id) FROM a;

INSERT INTO a VALUES (1);
INSERT INTO b VALUES (2);
INSERT INTO c VALUES (4);
INSERT INTO a VALUES ('9223372036854775808'::text);
DELETE FROM a WHERE id = 1;
SELECT id FROM a JOIN b USING (id) JOIN c USING (id) ORDER BY 1;

SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE id = 3;
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE id IN (3, 9007199254740993);
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE snowflake_timestamp(id) > '2026-01-01';
RESET enable_seqscan;

CREATE TEMP TABLE p (id snowflake_id) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('p', '1 year', '2025-01-01', '2027-01-01');
SELECT snowflake_create_partitions('p', '1 year', '2025-01-01', '2027-01-01');
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE snowflake_timestamp(id) > '2026-01-01';
CREATE INDEX ON c USING hash (id);
CREATE INDEX ON c USING brin (id);
