\i test/prelude.sql
CREATE TABLE posts (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	other bigint DEFAULT snowflake_nextval('instagram, epoch=2018-01-01'),
	created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	body text);
CREATE INDEX ON posts (snowflake_timestamp(id), snowflake_shard(id), snowflake_sequence(id));

-- ORMs compare this text.
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'posts'::regclass ORDER BY adnum;

-- Each row gets its own id.
CREATE EXTENSION snowflake_layouts;
INSERT INTO posts (body) SELECT generate_series(1, 5000);
COPY posts (body) FROM stdin;
a
b
c
\.
ALTER TABLE posts ADD COLUMN added bigint DEFAULT snowflake_nextval();
SELECT count(*), count(DISTINCT other) AS other, count(DISTINCT added) AS added, min(added) > max(id) AS later,
	bool_and(created_at = snowflake_timestamp(id, 'standard')) AS generated
FROM posts;
DROP EXTENSION snowflake_layouts;

-- The server's lastval() is not ours to change.
SELECT pg_temp.try('lastval()');

CREATE TABLE by_shard (id bigint DEFAULT snowflake_nextval()) PARTITION BY LIST (snowflake_shard(id));
CREATE TABLE by_shard_7 PARTITION OF by_shard FOR VALUES IN (7);
CREATE TABLE by_time (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (snowflake_timestamp(id));
CREATE TABLE by_time_old PARTITION OF by_time FOR VALUES FROM (MINVALUE) TO ('2025-01-02');
CREATE TABLE by_time_new PARTITION OF by_time DEFAULT;
INSERT INTO by_shard DEFAULT VALUES RETURNING tableoid::regclass;
INSERT INTO by_time VALUES (snowflake_min_id('2025-01-01 12:00')), (DEFAULT) RETURNING tableoid::regclass;

DROP TABLE posts, by_shard, by_time;
