-- The database that capture.pl dumps.
CREATE TABLE t (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	small snowflake_id UNIQUE DEFAULT snowflake_nextval('js53'),
	custom bigint DEFAULT snowflake_nextval('sonyflake, epoch=2020-01-01', 5),
	created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	layout snowflake_layout DEFAULT 'epoch=2020-01-01, time=41, shard=10, sequence=12');
CREATE INDEX ON t (snowflake_shard(id));
INSERT INTO t SELECT FROM generate_series(1, 5);

CREATE TABLE converted (id serial PRIMARY KEY);
INSERT INTO converted DEFAULT VALUES;
SELECT snowflake_convert('converted', 'id', 'twitter');
INSERT INTO converted DEFAULT VALUES;

CREATE TABLE parted (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('parted', '1 year', now(), now());
INSERT INTO parted DEFAULT VALUES;

CREATE VIEW readings (reading) AS
	SELECT concat_ws(' ', t, snowflake_decode(id), snowflake_timestamp(small, 'js53'), snowflake_to_text(id),
		snowflake_to_uuid(id), snowflake_layout_info(layout))
	FROM t WHERE snowflake_shard(id) = 7 AND snowflake_timestamp(id) BETWEEN '2030-01-01' AND '2030-01-01 00:00:00.5'
	UNION ALL SELECT concat_ws(' ', id, snowflake_timestamp(id, 'twitter')) FROM converted
	UNION ALL SELECT concat_ws(' ', tableoid::regclass, id) FROM parted;
