\i test/prelude.sql
-- The example in Discord's documentation.
SELECT * FROM snowflake_decode(175928847299117063, 'discord');
SELECT snowflake_timestamp(id, 'discord'), snowflake_shard(id, 'discord'), snowflake_sequence(id, 'discord'),
	snowflake_compose('2016-04-30 11:18:25.796+00', 32, 7, 'discord') = id AS composes
FROM (VALUES (175928847299117063)) v(id);

-- Each edge of each field, in both orders.  The added bit gives each id a time.
SELECT layout, id, d.* FROM (VALUES
	('standard', 0), ('standard', 4095), ('standard', 4096), ('standard', 4190208), ('standard', 4194304),
	('standard', 9223372036854775807), ('instagram', 9223372036854775807),
	('sonyflake', 65535), ('sonyflake', 65536), ('sonyflake', 16777215), ('sonyflake', 16777216),
	('mastodon', 65535), ('js53', 9007199254740991),
	('time=12, shard=31, sequence=20, datacenter=31', 9223372036854775807),
	('tick=1s, time=62, shard=0, sequence=1', 9223372036854775807)) v(layout, id),
	snowflake_decode(id | (1::bigint << 42), layout) d;
SELECT pg_temp.try(format('snowflake_%s(%s)', f, arguments))
FROM unnest('{timestamp,timestamp_or_null,shard,sequence,decode}'::text[]) f, (VALUES ('-1'), ($$9007199254740992, 'js53'$$)) v(arguments);

-- Composing rounds down to the tick, and refuses what does not fit.
SELECT arguments, pg_temp.try(format('snowflake_compose(%s)', arguments)) FROM (VALUES
	($$'2025-01-01', 0, 0$$), ($$'2025-01-01 00:00:00.0019', 1023, 4095$$),
	($$'2025-01-01 00:00:00.019', 1, 1, 'sonyflake_v2'$$), ($$'1999-12-31 23:59:59.9995', 0, 0, 'mastodon'$$),
	($$'2094-09-07 15:47:35.551999', 1023, 4095$$), ($$'2094-09-07 15:47:35.552', 0, 0$$),
	($$'2024-12-31 23:59:59.999999', 0, 0$$), ($$'infinity', 0, 0$$), ($$'-infinity', 0, 0$$),
	($$'2025-06-01', 1024, 0$$), ($$'2025-06-01', -1, 0$$), ($$'2025-06-01', 0, 4096$$), ($$'2025-06-01', 0, -1$$),
	($$'2025-06-01', 1, 0, 'mastodon'$$)) v(arguments);

-- Bounds.
SELECT ts, layout, snowflake_min_id(ts, layout), snowflake_max_id(ts, layout)
FROM unnest('{-infinity, 1900-01-01, 2024-12-31 23:59:59.999999, 2025-01-01, 2025-01-01 00:00:00.0199,
	2094-09-07 15:47:35.551, 2094-09-07 15:47:35.552, 3000-01-01, infinity}'::timestamptz[]) ts,
	unnest('{standard,sonyflake_v2,js53}'::text[]) layout;

-- NULL in, NULL out.
SELECT snowflake_timestamp(NULL), snowflake_timestamp(1, NULL), snowflake_shard(NULL), snowflake_sequence(NULL),
	snowflake_decode(NULL), snowflake_compose(now(), NULL, 0), snowflake_min_id(NULL), snowflake_max_id(NULL);
