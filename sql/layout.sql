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
	('time=1, shard=31, sequence=20, order=shard_first'), ('time=62, shard=0, sequence=1')) v(typed);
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

-- Other ways in which people write a layout.
SELECT typed, left(error, 5) AS code, trim(split_part(error, E'\n', 2)) AS cause
FROM (VALUES
	('time:41, shard:10'), ('twitter, epoch: 2020-01-01'), ('time 41'), ('time => 41'), ('time==41'),
	('time=41; shard=10'), ('twitter epoch=2020-01-01'), ('sonyflake_v2; epoch=2020-01-01'), ('preset=twitter'),
	('41/10/12'), ('41-10-12'), ('41,10,12'), ('41, 10, 12'), ('time=41,10,12'), ('7'),
	('1577836800000'), ('2020-01-01'), ('twitter, 2020-01-01T00:00:00Z'),
	('epoch=1,577,836,800,000'), ('epoch=1_577_836_800_000'), ('epoch=1 577 836 800 000'), ('epoch=1577836800000L'),
	('epoch=1.57784E+12'), ('epoch=1577836800000.0'), ('epoch=01.02.2020'), ('epoch=Jan 1, 2020'),
	('"twitter"'), ($$epoch='2020-01-01'$$), ('{"time": 41}'),
	('timestamp=41'), ('node=10'), ('machine_id=16'), ('sequenceBits=12'), ('shard_id=7'), ('twepoch=1288834974657'),
	('worker=32'), ('datacenter=16, worker=16'), ('shard=5, worker=6'), ('datacenter=5, shard=5, worker=5')) v(typed),
	pg_temp.try(quote_literal(typed) || '::snowflake_layout') error;

-- The worker is the rest of the shard.  None of these is doubtful.
SELECT typed, typed::snowflake_layout AS layout FROM (VALUES
	('epoch=2015-01-01, time=41, datacenter=5, worker=5, sequence=12'), ('worker=5, datacenter=5'),
	('shard=10, worker=5'), ('shard=10, datacenter=5, worker=5'), ('epoch=2023-01-01, worker=10'),
	('sonyflake, sequence=8, shard=16'), ('time=47, sequence=16, shard=0'), ('js53, epoch=2020-01-01'),
	('shard=7, order=shard_first'), ('sequence=12, shard=10, order=shard_first')) v(typed);

SET DateStyle = ISO;
SET TimeZone = 'UTC';

-- A doubtful text is refused, and the text in the hint is accepted.
SELECT typed, error, (SELECT count(reading[1]::snowflake_layout) FROM regexp_matches(error, '''(.*?)''', 'g') reading) AS readings
FROM (VALUES
	('tick=10ms, time=39, sequence=8, shard=16'), ('sonyflake, shard=16, sequence=8'), ('epoch=20200101000000'), ('epoch=157783680000'),
	('twitter, datacenter=1, worker=3'), ('shard=7'), ('epoch=2015-01-01, time=41, datacenter=5, shard=5, sequence=12'), ('time=39'),
	('epoch=15778368000, sequence=12, worker=5'), ('discord, time=42'), ('instagram, time=41')) v(typed),
	pg_temp.try(quote_literal(typed) || '::snowflake_layout') error;
