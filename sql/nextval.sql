\i test/prelude.sql
SELECT pg_temp.try('snowflake_currval()');

-- Other layouts are drawn only with the switch.
SELECT pg_temp.try(call) FROM unnest(ARRAY[$$snowflake_nextval('js53')$$, $$snowflake_nextvals(1, 'twitter')$$]) call;
CREATE EXTENSION snowflake_layouts;

-- An id has this shard and an honest time, in every layout.
CREATE FUNCTION pg_temp.draw(layout snowflake_layout, OUT shard int, OUT honest boolean, OUT ascends boolean)
LANGUAGE plpgsql AS $$
DECLARE
	began timestamptz := clock_timestamp();
	id bigint := snowflake_nextval(layout);
BEGIN
	shard := snowflake_shard(id, layout);
	honest := id >= snowflake_min_id(began, layout)
		AND snowflake_timestamp(id, layout) <= clock_timestamp() + current_setting('snowflake.max_drift')::interval;
	ascends := snowflake_currval() = id AND snowflake_nextval(layout) > id;
END $$;
SELECT layout, d.* FROM unnest('{standard,twitter,discord,instagram,sonyflake,sonyflake_v2,mastodon,pgedge,js53,
	"tick=1s, time=31, sequence=1, order=shard_first", "tick=100ms, time=35, shard=8, sequence=20"}'::text[]) layout, pg_temp.draw(layout) d;

-- Many at once, past the end of a tick's sequence.
SELECT count(*), bool_and(id > previous), max(id) = snowflake_currval() AS current
FROM (SELECT id, lag(id) OVER () AS previous FROM snowflake_nextvals(20000, 'js53') id) s;
SELECT count(*) FROM snowflake_nextvals(0);
-- A value a call: LIMIT stops it.
SELECT count(*) FROM (SELECT snowflake_nextvals(9223372036854775807) LIMIT 3) s;

BEGIN READ ONLY;
SELECT snowflake_nextval() AS drawn \gset
ROLLBACK;
SELECT snowflake_currval() = :drawn AS survives_rollback;

SELECT call, pg_temp.try(call) FROM (VALUES
	($$snowflake_shard(snowflake_nextval(shard => NULL), 'standard')$$), ('snowflake_nextval(NULL)'),
	('snowflake_nextvals(1, NULL)'), ('snowflake_nextvals(NULL)'), ('snowflake_nextvals(-1)'),
	('snowflake_nextval(shard => 1024)'), ('snowflake_nextval(shard => -1)'), ('snowflake_nextval(shard => 1023)'),
	('snowflake_nextvals(1, shard => 1023)')) v(call);
SELECT split_part(pg_temp.try(format('snowflake_nextval(%L)', layout)), E'\n', 1) AS error
FROM (VALUES ('epoch=9000-01-01'), ('time=30, order=shard_first')) v(layout);

SET snowflake.shard_id = 1023;
SELECT snowflake_shard(snowflake_nextval(), 'standard');
SET snowflake.shard_id = 1024;
SELECT pg_temp.try('snowflake_nextval()');
SET snowflake.shard_id = -1;
SELECT pg_temp.try('snowflake_nextval()');
SELECT snowflake_nextval('mastodon') > 0 AS needs_no_shard;
SET snowflake.shard_id = 0;
SELECT snowflake_shard(snowflake_nextval(), 'standard');

DROP EXTENSION snowflake_layouts;

-- A function that wrongly claims to be parallel safe is stopped.
CREATE FUNCTION mislabelled() RETURNS bigint LANGUAGE plpgsql PARALLEL SAFE AS 'BEGIN RETURN snowflake_nextval(); END';
SELECT count(set_config(name, 'on', false)) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
\set VERBOSITY sqlstate
SELECT mislabelled();
DROP FUNCTION mislabelled;

DISCARD PLANS;
SELECT snowflake_currval() > 0;
DISCARD SEQUENCES;
SELECT snowflake_currval();
SELECT snowflake_nextval() = snowflake_currval();
DISCARD ALL;
SELECT snowflake_currval();

-- A call may name the server's own shard, though it is no logical shard.
SET snowflake.shard_id = 7;
SELECT snowflake_shard(snowflake_nextval(shard => 7));
SELECT snowflake_nextval(shard => 8);
