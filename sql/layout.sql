\i test/prelude.sql
-- The presets are frozen.
SELECT name::snowflake_layout, i.*
FROM unnest('{standard,twitter,discord,instagram,sonyflake,sonyflake_v2,mastodon,pgedge,js53}'::text[]) name,
	snowflake_layout_info(name) i;
SELECT snowflake_layout_info() = snowflake_layout_info('standard'), snowflake_layout_info(NULL);
SELECT expires_at FROM snowflake_layout_info('tick=1s, time=62, shard=0, sequence=1');

-- Output is canonical and reads back equal, whatever the session's settings.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'SQL, DMY';
CREATE TEMP TABLE layouts AS SELECT typed, typed::snowflake_layout AS layout FROM (VALUES
	('  Standard , '), ('SONYFLAKE-V2'), ('sonyflake v2'), (E'twitter\r\n'),
	('epoch=2025-01-01'), ('epoch = 1288834974657'), ('sonyflake, epoch=2025-01-01'),
	('epoch=2020-01-02'), ('instagram, epoch=2018-01-01'), ('epoch=0'), ('epoch=1970-01-01T00:00:01Z'),
	('epoch=2020-02-29 12:30'), ('epoch=2020-1-2T03:04:05.678000+05:30'), ('epoch=2020-01-02 00:00:00 -0800'),
	('epoch=2020-01-02 00:00 UTC'), ('epoch=9999-12-31T23:59:59.999z'),
	('epoch=1474300800000, tick=1s, time=29, shard=21, sequence=13'),
	('Tick = 1000 MS'), ('tick=100ms'), ('shard=10'), ('datacenter=3, shard=10'),
	('pgedge, order = Sequence First'), ('mastodon, order=sequence_first'),
	('time=1, shard=31, sequence=20'), ('time=62, shard=0, sequence=1')) v(typed);
SELECT to_json(typed) AS typed, layout FROM layouts;
SELECT bool_and(layout::text::snowflake_layout = layout) AS reads_back FROM layouts;
SELECT 'twitter'::snowflake_layout = 'discord', 'twitter'::snowflake_layout <> 'discord';
RESET TimeZone;

-- Drivers bind strings.
PREPARE bound(text, varchar) AS SELECT snowflake_shard(4096, $1), snowflake_shard(4096, $2);
EXECUTE bound('twitter', 'instagram');

-- Binary I/O.
CREATE TEMP TABLE copied (LIKE layouts);
\copy layouts TO 'results/layouts.bin' (FORMAT binary)
\copy copied FROM 'results/layouts.bin' (FORMAT binary)
SELECT count(*), bool_and(a.layout = b.layout) FROM layouts a JOIN copied b USING (typed);

-- Each error has the same SQLSTATE and hint, and its own cause.
SELECT pg_temp.try($$'flake'::snowflake_layout$$);
SELECT left(typed, 40) AS typed, left(error, 5) AS code, trim(split_part(error, E'\n', 2)) AS cause
FROM (VALUES
	(''), (' , '), ('twitter, discord'), ('time=40, twitter'), ('colour=red'), ('=1'),
	('time=40, time=40'), ('time=40 shard=3'), ('time='), ('time=0'), ('time=-1'), ('time=4x'), ('time=63'),
	('time=42'), ('time=99999999999999999999'), ('shard=32'), ('sequence=0'), ('sequence=21'), ('datacenter=11'),
	('tick=5ms'), ('tick=10'), ('order=random'), ('twitter, tick=10ms'),
	('epoch=1735689600'), ('epoch=20200101'), ('epoch=1'), ('epoch=-1'), ('epoch=now'), ('epoch=01/02/2020'),
	('epoch=2021-02-29'), ('epoch=2020-13-01'), ('epoch=2020-01-01T24:00'), ('epoch=2020-01-01 00:00:00.0001'),
	('epoch=2020-01-01 00:00 EST'), ('epoch=1969-12-31'), ('epoch=1970-01-01T00:00+01'), ('epoch=1735689600000000'),
	('epoch=2020–01–01'), ('standard' || repeat(' ', 993))) v(typed),
	pg_temp.try(quote_literal(typed) || '::snowflake_layout') error;
