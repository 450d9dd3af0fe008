-- snowflake, portable edition 1.1: for servers that cannot load the extension.
--
-- Run this as any role that may create in the current schema, and then
-- SELECT snowflake_set_shard(7), with a number that no other database has, nor
-- a copy in another schema.  It is safe to run again.  docs/portable.md has its
-- promise and its limits.
--
-- A "position" is Unix ms << sequence bits | sequence, and is the sum of two
-- sequences.  The counter only ever sees nextval().  The lift only rises, to
-- bring the sum up to the clock.  A draw counts if the lift was the same before
-- and after its nextval(), so a later counter value always has a higher position.
-- (One sequence that is moved up by setval() would not do: another session's
-- nextval() can come between the reading and the setting, and be taken back.)
DO $portable$
DECLARE
	caller_path text := pg_catalog.current_setting('search_path');
	home text := pg_catalog.quote_ident(pg_catalog.current_schema());
	item text;
BEGIN
IF home IS NULL THEN
	RAISE invalid_schema_name USING MESSAGE = 'no schema has been selected to create in',
		HINT = 'Set search_path to the schema for these functions.';
END IF;
PERFORM pg_catalog.set_config('search_path', pg_catalog.concat(home, ', pg_temp'), true);
IF to_regtype(home || '.snowflake_layout') IS NULL THEN
	CREATE DOMAIN snowflake_layout AS text;
	CREATE SEQUENCE snowflake_own_shard MINVALUE 0 MAXVALUE 1023;
	CREATE SEQUENCE snowflake_counter;
	CREATE SEQUENCE snowflake_lift MINVALUE 0;
	CREATE SEQUENCE snowflake_counter_js53;
	CREATE SEQUENCE snowflake_lift_js53 MINVALUE 0;

	-- ALTER DEFAULT PRIVILEGES may have opened them to others.
	FOR item IN SELECT DISTINCT CASE grantee WHEN 0::oid THEN 'PUBLIC' ELSE grantee::regrole::text END
		FROM pg_class, aclexplode(relacl) WHERE oid = 'snowflake_lift'::regclass::oid AND grantee <> relowner
	LOOP
		EXECUTE format('REVOKE ALL ON snowflake_own_shard, snowflake_counter, snowflake_lift,
			snowflake_counter_js53, snowflake_lift_js53 FROM %s', item);
	END LOOP;
	FOR item IN SELECT typnamespace::regnamespace FROM pg_type
		WHERE typname = 'snowflake_layout' AND oid <> 'snowflake_layout'::regtype::oid
	LOOP
		RAISE WARNING 'schema % has snowflake functions too', item USING
			HINT = 'The two count separately, so give them different shards, or use only one.';
	END LOOP;
ELSIF to_regclass(home || '.snowflake_lift') IS NULL THEN
	RAISE duplicate_object USING MESSAGE = format('schema %s has the snowflake extension', home),
		HINT = 'Use the extension, or run this script in another schema and with another shard.';
END IF;

-- A layout as {epoch, tick, time bits, shard bits, sequence bits, datacenter bits,
-- 1 if the sequence is above the shard}.  The planner folds a call to a constant.
-- A parallel worker cannot catch errors, so nothing is cast until it is known to be valid.
CREATE OR REPLACE FUNCTION snowflake_internal_layout(layout text, to_generate boolean DEFAULT false) RETURNS bigint[]
	LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
	presets CONSTANT jsonb := '{
		"standard": "{1735689600000,1,41,10,12,5,0}", "twitter": "{1288834974657,1,41,10,12,5,0}",
		"discord": "{1420070400000,1,41,10,12,5,0}", "instagram": "{1314220021721,1,40,13,10,0,0}",
		"sonyflake": "{1409529600000,10,39,16,8,0,1}", "sonyflakev2": "{1735689600000,10,39,16,8,0,1}",
		"mastodon": "{0,1,47,0,16,0,0}", "pgedge": "{1672531200000,1,41,10,12,0,0}",
		"js53": "{1735689600000,1,41,5,7,0,0}"}'::jsonb;
	items text[] := array_remove(regexp_split_to_array(btrim(lower(layout COLLATE "C"), E' \t\r\n'), '\s*,\s*'), '');
	keys text[] := ARRAY[]::text[];
	l bigint[] := (presets ->> 'standard')::bigint[];
	key text;
	value text;
	word text;
	iso text[];	-- year, month, day, time, and the offset's hours and minutes
	day date;
BEGIN
	IF layout IS NULL AND to_generate THEN
		RAISE null_value_not_allowed USING MESSAGE = 'snowflake layout must not be null',
			HINT = 'Name a layout, or leave out the argument for ''standard''.';
	ELSIF layout IS NULL THEN
		RETURN NULL;
	END IF;

	-- The extension's dumps spell out every key.  What is malformed leaves a NULL.
	FOR i IN 1..cardinality(items) LOOP
		key := substring(items[i] FROM '^[^=]*[^=\s]');
		value := substring(items[i] FROM '=\s*(.*)');
		word := regexp_replace(coalesce(value, key), '[\s_-]', '', 'g');
		iso := regexp_match(value, '^([1-9]\d{3})-(0?[1-9]|1[0-2])-(\d\d?)'
			'(?:(?:\s+|\s*t\s*)((?:[01]?\d|2[0-3]):[0-5]?\d(?::[0-5]?\d(?:\.\d{1,3}0{0,6})?)?))?'
			'\s*(?:z|utc|gmt|([+-](?:0\d|1[0-5]|\d(?!\d)))(?::?([0-5]\d))?)?$');
		day := make_date(iso[1]::int, iso[2]::int, 1) + iso[3]::int - 1;
		IF i = 1 AND value IS NULL THEN
			l := (presets ->> word)::bigint[];
		ELSIF (key <> ALL (keys) AND key IN ('epoch', 'tick', 'time', 'shard', 'sequence', 'datacenter', 'order', 'worker')) IS NOT TRUE THEN
			l[1] := NULL;
		ELSE
			l[array_position('{epoch, tick, time, shard, sequence, datacenter, order, worker}', key)] := CASE
				WHEN key = 'epoch' AND value ~ '^(0+|\d{11,18})$' THEN value::bigint
				WHEN key = 'epoch' AND extract(day FROM day) = iso[3]::int THEN 1000 * extract(epoch FROM
					day + coalesce(iso[4], '0:0')::time - coalesce(iso[5] || ':' || coalesce(iso[6], '0'), '0')::interval)
				WHEN key = 'tick' THEN ('{"1ms": 1, "10ms": 10, "100ms": 100, "1000ms": 1000, "1s": 1000}'::jsonb ->> word)::int
				WHEN key = 'order' THEN array_position('{shardfirst, sequencefirst}', word) - 1
				WHEN key <> 'epoch' AND value ~ '^\d{1,9}$' THEN value::int END;
		END IF;
		keys := keys || key;
		EXIT WHEN l IS NULL OR array_position(l, NULL) IS NOT NULL;
	END LOOP;
	IF 'shard' = ANY (keys) AND 'datacenter' <> ALL (keys) THEN
		l[6] := 0;
	END IF;

	IF (keys <> '{}' AND length(layout) <= 1000 AND array_position(l, NULL) IS NULL AND l[3] + l[4] + l[5] <= 63
		AND l[1] BETWEEN 0 AND 253402300799999 AND l[1] % l[2] = 0) IS NOT TRUE
	THEN
		RAISE invalid_text_representation USING MESSAGE = format('invalid snowflake layout: "%s"', left(layout, 200)),
			HINT = 'Give a preset, an epoch as a date or in Unix ms, or both, as in ''instagram, epoch=2018-01-01''.';
	ELSIF NOT EXISTS (SELECT FROM jsonb_each_text(presets) p WHERE (p.value::bigint[])[2:] = l[2:])
		OR (to_generate AND l[2:5] NOT IN ('{1,41,10,12}', '{1,41,5,7}'))
	THEN
		RAISE feature_not_supported USING MESSAGE = format('layout "%s" needs the snowflake extension', layout),
			HINT = 'The portable edition decodes the presets, with any epoch. It generates standard, twitter, discord, pgedge and js53.';
	END IF;
	RETURN l;
END
$$;

-- Raises a lift until the next position is at least "lowest".  It writes even
-- a lift that is high enough, which makes the caller's commit flush the WAL.
CREATE OR REPLACE FUNCTION snowflake_internal_raise(counter regclass, lift regclass, lowest bigint) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM pg_advisory_xact_lock('pg_class'::regclass::int, lift::int);
	PERFORM setval(lift, greatest(0, pg_sequence_last_value(lift), lowest - 1 - coalesce(pg_sequence_last_value(counter), 0)));
	RAISE SQLSTATE 'SF001';
EXCEPTION WHEN SQLSTATE 'SF001' THEN
	-- The rollback frees the lock at once, and leaves the sequence as it is.
	PERFORM set_config('snowflake_portable.raised', 'on', true);
END
$$;

-- Waits for the clock, or says why an id at this time cannot be issued.
CREATE OR REPLACE FUNCTION snowflake_internal_admit(ms bigint, epoch bigint, shard bigint, wanted int, shards int) RETURNS void
	LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	lead bigint;
BEGIN
	IF shard IS NULL THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has no snowflake shard',
			HINT = 'Run snowflake_set_shard() with a number from 0 to 1023 that no other database has.';
	ELSIF coalesce(wanted, shard) NOT BETWEEN 0 AND shards - 1 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = format('shard %s is out of range for the layout', coalesce(wanted, shard)),
			HINT = format('Use a shard from 0 to %s.', shards - 1);
	ELSIF wanted <> shard THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = format('shard %s is not held by this database', wanted),
			HINT = 'Leave out the shard. Logical shards need the snowflake extension.';
	ELSIF ms < epoch THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = format('clock is before the epoch %s', to_timestamp(epoch / 1000)),
			HINT = 'Correct the clock, or use a layout with an earlier epoch.';
	ELSIF (ms - epoch) >> 41 > 0 THEN
		RAISE sequence_generator_limit_exceeded USING MESSAGE = format('layout with epoch %s has run out of time', to_timestamp(epoch / 1000)),
			HINT = 'Correct the clock if it is wrong. Otherwise move to a layout that ends later.';
	END IF;

	-- Ids may lead the clock by a second, and a call may wait for five.
	FOR naps IN 0..500 LOOP
		lead := ms - floor(extract(epoch FROM clock_timestamp()) * 1000);
		IF lead <= 1000 THEN
			RETURN;
		END IF;
		EXIT WHEN lead > 6000;
		PERFORM pg_sleep(0.01);
	END LOOP;
	RAISE object_not_in_prerequisite_state USING MESSAGE = format('clock is %s ms behind the next snowflake id', lead),
		HINT = 'Correct the clock. If it is right now but ran ahead before, see the manual of the portable edition.';
END
$$;

-- It runs with its owner's rights, so that callers need none on the sequences.
-- Setting a search_path would double its cost, so every name has its schema.
-- Each transaction raises at least once, since only one that has written flushes.
EXECUTE format($create$
CREATE OR REPLACE FUNCTION snowflake_internal_draw(epoch bigint, js53 boolean, wanted int) RETURNS bigint
	LANGUAGE plpgsql VOLATILE SECURITY DEFINER
AS %L$create$, format($$
DECLARE
	counter pg_catalog.regclass := CASE WHEN js53 THEN %2$L::pg_catalog.regclass ELSE %3$L END;
	lift pg_catalog.regclass := CASE WHEN js53 THEN %4$L::pg_catalog.regclass ELSE %5$L END;
	bits int := CASE WHEN js53 THEN 7 ELSE 12 END;
	shard bigint := pg_catalog.pg_sequence_last_value(%6$L);
	clock bigint := %1$s.snowflake_internal_clock();
	lifted bigint;
	pos bigint;
BEGIN
	LOOP
		lifted := pg_catalog.pg_sequence_last_value(lift);
		pos := pg_catalog.int8pl(pg_catalog.nextval(counter), lifted);
		EXIT WHEN pg_catalog.int8eq(lifted, pg_catalog.pg_sequence_last_value(lift))
			AND pg_catalog.int8ge(pg_catalog.int8shr(pos, bits), clock)
			AND pg_catalog.texteq(pg_catalog.current_setting('snowflake_portable.raised', true), 'on');
		PERFORM %1$s.snowflake_internal_raise(counter, lift, pg_catalog.int8shl(clock, bits));
	END LOOP;
	RETURN %1$s.snowflake_internal_issue(pos, clock, epoch, js53, bits, shard, wanted);
END
$$, home, home || '.snowflake_counter_js53', home || '.snowflake_counter',
	home || '.snowflake_lift_js53', home || '.snowflake_lift', home || '.snowflake_own_shard'));

-- These two are inlined into it.  Half a microsecond outweighs the rounding error.
CREATE OR REPLACE FUNCTION snowflake_internal_clock() RETURNS bigint VOLATILE
	RETURN floor(date_part('epoch', clock_timestamp()) * 1000 + 0.0005::float8)::bigint;
CREATE OR REPLACE FUNCTION snowflake_internal_issue(pos bigint, clock bigint, epoch bigint, js53 boolean, bits int,
	shard bigint, wanted int) RETURNS bigint VOLATILE
	RETURN CASE WHEN ((pos >> bits) <= clock + 1000 AND ((pos >> bits) - epoch) >> 41 = 0
				AND (shard < 32 OR (shard >= 32 AND NOT js53)) AND wanted IS NULL)
			OR snowflake_internal_admit(pos >> bits, epoch, shard, wanted, CASE WHEN js53 THEN 32 ELSE 1024 END) IS NOT NULL
		THEN (((pos >> bits) - epoch) << CASE WHEN js53 THEN 12 ELSE 22 END) | (shard << bits) | (pos & ((1 << bits) - 1)) END;

CREATE OR REPLACE FUNCTION snowflake_nextval(layout snowflake_layout DEFAULT 'standard', shard int DEFAULT NULL)
	RETURNS bigint VOLATILE
	RETURN snowflake_internal_draw((snowflake_internal_layout(layout, true))[1], (snowflake_internal_layout(layout, true))[5] = 7, shard);
CREATE OR REPLACE FUNCTION snowflake_next_id() RETURNS bigint VOLATILE RETURN snowflake_nextval();
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout) RETURNS bigint VOLATILE RETURN snowflake_nextval(layout);
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout, shard int) RETURNS bigint VOLATILE
	RETURN snowflake_nextval(layout, shard);

CREATE OR REPLACE FUNCTION snowflake_internal_decode(id bigint, l bigint[],
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int)
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	ms bigint := l[1] + (id >> (l[4] + l[5])::int) * l[2];
BEGIN
	IF id < 0 OR id >> (l[3] + l[4] + l[5])::int > 0 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = format('id %s is out of range for the layout', id),
			HINT = 'Pass the layout that the id was made with.';
	END IF;
	created_at := to_timestamp(ms / 1000) + ms % 1000 * interval '1 ms';
	shard := (id >> (l[5] * (1 - l[7]))::int) % (1 << l[4]::int);
	sequence := (id >> (l[4] * l[7])::int) % (1 << l[5]::int);
	IF l[6] > 0 THEN
		datacenter := shard >> (l[4] - l[6])::int;
		worker := shard % (1 << (l[4] - l[6])::int);
	END IF;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_decode(id bigint, layout snowflake_layout DEFAULT 'standard',
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int)
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_decode(id, snowflake_internal_layout(layout));
CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'standard') RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE RETURN (snowflake_internal_decode(id, snowflake_internal_layout(layout))).created_at;
CREATE OR REPLACE FUNCTION snowflake_shard(id bigint, layout snowflake_layout DEFAULT 'standard') RETURNS int
	IMMUTABLE PARALLEL SAFE RETURN (snowflake_internal_decode(id, snowflake_internal_layout(layout))).shard;
CREATE OR REPLACE FUNCTION snowflake_sequence(id bigint, layout snowflake_layout DEFAULT 'standard') RETURNS int
	IMMUTABLE PARALLEL SAFE RETURN (snowflake_internal_decode(id, snowflake_internal_layout(layout))).sequence;

-- The first id of the tick that holds a time, or with "last" = 1 the last.
CREATE OR REPLACE FUNCTION snowflake_internal_bound(ts timestamptz, l bigint[], last int) RETURNS bigint
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN (
		SELECT greatest(-last, least((ticks + last) * 2::numeric ^ (l[4] + l[5]) - last, 2::numeric ^ (l[3] + l[4] + l[5]) - 1))
		FROM floor((extract(epoch FROM ts) * 1000 - l[1]) * (1.0 / l[2])) ticks);
CREATE OR REPLACE FUNCTION snowflake_min_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard') RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_bound(ts, snowflake_internal_layout(layout), 0);
CREATE OR REPLACE FUNCTION snowflake_max_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard') RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_bound(ts, snowflake_internal_layout(layout), 1);

-- These two need the rights of the sequences' owner.
CREATE OR REPLACE FUNCTION snowflake_set_shard(shard int) RETURNS void
	LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
BEGIN
	IF (shard BETWEEN 0 AND 1023) IS NOT TRUE THEN
		RAISE numeric_value_out_of_range USING MESSAGE = format('shard %s is out of range', coalesce(shard::text, 'NULL')),
			HINT = 'Use a number from 0 to 1023 that no other database has; for js53, up to 31.';
	END IF;
	PERFORM setval('snowflake_own_shard', shard::bigint);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint, layout snowflake_layout DEFAULT 'standard') RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT SET search_path FROM CURRENT
AS $$
DECLARE
	id_time timestamptz := snowflake_timestamp(id, layout);
	ms bigint := extract(epoch FROM id_time) * 1000 + 1;
BEGIN
	IF id_time > clock_timestamp() + interval '7 days' THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = format('id %s is more than 7 days ahead of the clock', id),
			HINT = 'Pass the layout that the id was made with, and check the clock.';
	END IF;
	PERFORM snowflake_internal_raise('snowflake_counter', 'snowflake_lift', ms << 12),
		snowflake_internal_raise('snowflake_counter_js53', 'snowflake_lift_js53', ms << 7);
	IF id_time > clock_timestamp() + interval '6 s' THEN
		RAISE WARNING 'new ids in this database are refused until the clock nears %', id_time;
	END IF;
END
$$;

PERFORM set_config('search_path', caller_path, true);
END
$portable$;
