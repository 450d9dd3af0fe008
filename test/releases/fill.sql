-- The database that capture.pl dumps.
CREATE TABLE t (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	small snowflake_id UNIQUE DEFAULT snowflake_nextval('js53'),
	custom bigint DEFAULT snowflake_nextval('sonyflake, epoch=2020-01-01', 5),
	created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	layout snowflake_layout DEFAULT 'epoch=2020-01-01, time=41, shard=10, sequence=12');
CREATE INDEX ON t (snowflake_shard(id));

-- The calls above leave out their layout, and are older than the switch.
CREATE EXTENSION snowflake_layouts;
INSERT INTO t SELECT FROM generate_series(1, 5);

CREATE TABLE converted (id serial PRIMARY KEY);
INSERT INTO converted DEFAULT VALUES;
SELECT snowflake_convert('converted', 'id', 'twitter');
INSERT INTO converted DEFAULT VALUES;
CREATE INDEX ON converted (snowflake_timestamp_or_null(id, 'twitter'));

CREATE TABLE parted (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('parted', '1 year', now(), now());
INSERT INTO parted DEFAULT VALUES;

\i test/releases/readings.sql
