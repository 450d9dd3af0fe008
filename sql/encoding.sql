\i test/prelude.sql
SELECT id, snowflake_to_text(id), snowflake_to_text(id, 'base32'), snowflake_to_text(id, ' ShortCode ')
FROM unnest('{0, 61, 62, 9223372036854775807}'::bigint[]) id;

SELECT setseed(0.5);
CREATE TEMP TABLE ids AS
	SELECT DISTINCT ((random() * 2147483647)::bigint << 32 | (random() * 4294967295)::bigint) >> n % 63 AS id
	FROM generate_series(1, 5000) n;
SELECT encoding, bool_and(snowflake_from_text(snowflake_to_text(id, encoding), encoding) = id) AS reads_back
FROM ids, unnest('{base62, base32, shortcode}'::text[]) encoding GROUP BY 1 ORDER BY 1;
SELECT array_agg(id ORDER BY snowflake_to_text(id, 'base32') COLLATE "C") = array_agg(id ORDER BY id) AS base32_sorts,
	array_agg(id ORDER BY snowflake_to_uuid(id)) = array_agg(id ORDER BY id) AS uuids_sort
FROM ids;

-- Text as people type it, and text that is no id.
SELECT encoding, to_json(typed), pg_temp.try(format('snowflake_from_text(%L, %L)', typed, encoding))
FROM (VALUES ('base62', E' \t10\r'), ('base62', '00000000000000010'), ('base32', '0000-0000-0011z'),
	('base32', 'oO-iLZ'), ('shortcode', '-_'), ('base62', ''), ('base62', '  '), ('base32', '--'),
	('base62', 'a b'), ('base62', '-1'), ('base62', 'abé'), ('base32', '12U'), ('shortcode', 'abc/'),
	('base62', 'AzL8n0Y58m8'), ('base32', '8000000000000'), ('shortcode', 'IAAAAAAAAAA'),
	('base62', repeat('z', 70)), ('base64', 'a')) v (encoding, typed);
SELECT pg_temp.try('snowflake_to_text(-1)');

-- A UUID starts with the id's Unix time, and is of version 7 and variant 2.
SELECT snowflake_to_uuid(0), snowflake_to_uuid(9223372036854775807),
	snowflake_to_uuid(175928847299117063, 'discord');
SELECT layout, bool_and(snowflake_from_uuid(uuid, layout) = id) AS reads_back,
	bool_and(uuid::text ~ '^.{14}7.{4}[89ab]') AS version_7,
	bool_and(('x' || left(replace(uuid::text, '-', ''), 12))::bit(48)::bigint
		= extract(epoch FROM snowflake_timestamp_or_null(id, layout)) * 1000) AS same_time
FROM ids, unnest('{standard, sonyflake, js53, mastodon}'::text[]) layout,
	LATERAL (SELECT snowflake_to_uuid(id, layout) WHERE id <= snowflake_max_id('infinity', layout) OFFSET 0) u (uuid)
GROUP BY 1 ORDER BY 1;
SELECT pg_temp.try(call) FROM unnest(ARRAY[
	$$snowflake_from_uuid('01941f29-7c00-7abc-9def-0123456789ab')$$,
	$$snowflake_from_uuid('01941f29-7c00-4000-8000-000000000000')$$,
	$$snowflake_from_uuid('01941f29-7c01-7000-8000-000000000000')$$,
	$$snowflake_from_uuid(snowflake_to_uuid(1, 'twitter'))$$,
	$$snowflake_to_uuid(-1)$$,
	$$snowflake_to_uuid(1::bigint << 50, 'tick=1s, time=55, shard=0, sequence=8')$$]) call;
