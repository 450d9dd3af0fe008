------------------------------------------------------------------------------
-- The generator
--
-- A "position" is an id of the standard layout: the tick, in ms since 2025, above the
-- shard and 12 low bits.  The sequence snowflake_position holds the last one, which
-- makes lastval() right.  Only the first 2,048 positions of our shard in a tick become ids,
-- and the upper half is left to imports.  js53 has sequences of its own, and uses the first
-- 128.  The four million positions from there to our shard in the next tick are the "gap".
--
-- Invariant: no position outside a gap is returned twice, and they only rise.
--
-- A draw is one nextval(), and takes no lock.  If the position is in a gap, or its
-- tick is behind the clock, the session takes an advisory lock, reads the sequence
-- again, and opens a later tick with setval().  It frees the lock by rolling back a
-- subtransaction, which leaves sequences as they are.  No error can leak such a lock.
--
-- That setval() cannot take back a position.  No other setval() runs while the lock
-- is held, and the new tick is at least two million positions beyond the reading.
-- Other sessions may draw meanwhile, but each that reaches the gap draws no more until
-- it has the lock or the position has left the gap, and no server has two million sessions.
--
-- The lock is only ever tried, since a queue for it would move at the pace of the
-- scheduler.  A session that misses it keeps its position, if that is outside the gap, in
-- the newest tick, and under 32 ms old.  Otherwise the session sleeps and tries again.
--
-- The clock only decides which later tick is opened, so a step of the clock cannot
-- break the invariant.  After a step back, ids lead the clock, wait, or are refused.
--
-- A crash can lose the sequence's latest WAL records, which another session may have
-- written.  A commit flushes all earlier WAL, but only if its transaction has written
-- some.  So each transaction that draws writes a logged sequence at least once.
--
-- Tools set sequences too.  Padding moves the position into the gap, or by a
-- billion 238 ms ahead, which is harmless.  Against a tool that sets it back,
-- snowflake_tick has a second record of the newest tick, stamped with the shard.
-- If a tool has set that one as well, the stamp is wrong.  The generator then waits
-- for a second, which is as far as its ids may lead the clock.
------------------------------------------------------------------------------

-- The planner inlines or folds the following functions into the generator.  Their bodies are
-- parsed here and now, so a caller's search_path cannot change what they mean.  "bits" is
-- the width of the sequence: 12, or 7 for js53.

-- The clock's tick.  The cast rounds to the nearest, and the constant turns that into rounding down,
-- with half a microsecond to spare for the error of float8.  The two limits are ticks that are
-- never opened, so ids with the standard epoch need no other test against a counter's or the end.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_now() RETURNS bigint VOLATILE
	RETURN greatest(3600000, least((date_part('epoch', clock_timestamp()) * 1000 - 1735689600000.4995::float8)::bigint, 2199023255551));

-- The first position of a tick.  snowflake_tick holds that of the newest, so the shard is its stamp.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_start(tick bigint, shard int) RETURNS bigint IMMUTABLE
	RETURN (tick << 22) | (shard::bigint << 12);

-- Tests that the position is outside the gap, and from 0 to 511 ticks ahead of "now", the clock's tick << 22.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_is_timely(pos bigint, now bigint, bits int, shard int) RETURNS boolean IMMUTABLE
	RETURN (pos - now) & ~((511::bigint << 22) | ((1 << least(bits, 11)) - 1)) = shard << 12;

-- The id at a position.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_id(pos bigint, epoch bigint, bits int, shard int) RETURNS bigint IMMUTABLE
	RETURN CASE bits WHEN 12 THEN pos + ((1735689600000 - epoch) << 22)
		ELSE (((pos >> 22) + (1735689600000 - epoch)) << 12) + (shard << 7) + (pos & 127) END;

-- Tests that the position's id is within the layout and above a counter's, and that a wanted shard is ours.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_is_within(pos bigint, epoch bigint, bits int, wanted int, shard int)
	RETURNS boolean IMMUTABLE
	RETURN (wanted IS NULL OR wanted = shard) AND (pos >> 22) + 1735689600000 - epoch BETWEEN CASE bits
		WHEN 12 THEN @home.snowflake_internal_counters_end(1, 22) >> 22 ELSE @home.snowflake_internal_counters_end(1, 12) >> 12 END
		AND 2199023255551;

-- Tries the lock, and says whether the clock's tick can be opened.  It can if both
-- sequences are behind it, and the stamp is right.  One mask tests both the sign of the
-- last difference and the stamp.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_lock_if_behind(counter regclass, ticks regclass, now bigint, shard int)
	RETURNS boolean VOLATILE
	RETURN CASE WHEN pg_try_advisory_xact_lock('pg_class'::regclass::int, counter::int) THEN
		pg_sequence_last_value(counter) < now + ((shard << 12) - 2097152)
		AND (pg_sequence_last_value(ticks) - now) & ((1::bigint << 63) | 4194303) = (1::bigint << 63) | (shard << 12) END;

-- A tick starts at a scattered number in the first quarter of the sequence, so that the low bits of
-- ids are even.  Each session's plan has a salt of its own, so that a server and its copy seldom meet.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_scatter(now bigint, bits int, salt bigint) RETURNS bigint IMMUTABLE
	RETURN hashint8extended(now, salt) & ((1 << (bits - 2)) - 1);
CREATE OR REPLACE FUNCTION @home.snowflake_internal_salt() RETURNS bigint IMMUTABLE
	RETURN (date_part('microseconds', clock_timestamp())::bigint << 32) | pg_backend_pid();

-- Returns the id, and makes it the session's lastval(), where that would otherwise be a position.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_issue(id bigint) RETURNS bigint VOLATILE
	RETURN CASE WHEN nextval('@home.snowflake_last_id') IS NOT NULL THEN setval('@home.snowflake_last_id', id) END;

-- Waits for at most five seconds, until the clock is within a second of the position.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_wait(pos bigint, counter regclass, ticks regclass) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	lead bigint;
BEGIN
	FOR naps IN 0..500 LOOP
		lead := (pos >> 22) - @home.snowflake_internal_now();
		IF lead <= 1000 THEN
			RETURN pos;
		END IF;
		EXIT WHEN lead > 6000;
		PERFORM pg_sleep(0.01);
	END LOOP;
	RAISE object_not_in_prerequisite_state USING MESSAGE = concat('clock is ', lead, ' ms behind the next snowflake id'),
		DETAIL = concat('Either the clock was set back, or ', counter, ' was moved ahead, by a script that pads sequences ',
			'or by snowflake_advance().'),
		HINT = concat('Correct the clock if it is wrong. If it is right, and no stored id is ahead of it, run SELECT setval(',
			quote_literal(counter), ', 1), setval(', quote_literal(ticks), ', 1).');
END
$$;

-- Handles every other case: a full tick, a clock that is behind, a race for the lock,
-- the work of a tool, and each refusal.  Returns the position to use in place of "pos".
CREATE OR REPLACE FUNCTION @home.snowflake_internal_settle(counter regclass, ticks regclass, pos bigint, bits int,
	epoch bigint, wanted int, shard int) RETURNS bigint
	LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	gap CONSTANT bigint := 4194304 - CASE bits WHEN 7 THEN 128 ELSE 2048 END;
	shards CONSTANT int := CASE bits WHEN 7 THEN 32 ELSE 1024 END;
	clock bigint := @home.snowflake_internal_now();
	newest bigint;
	tick bigint;
	is_tampered boolean;
	has_lock boolean := false;
	nap float8 := 0.001;
BEGIN
	IF wanted NOT BETWEEN 0 AND shards - 1 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('shard ', wanted, ' is out of range for the layout'),
			HINT = concat('Use a shard from 0 to ', shards - 1, '.');
	ELSIF wanted <> shard THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('shard ', wanted, ' is not held by this database'),
			HINT = 'Leave out the shard. Logical shards need the snowflake extension.';
	ELSIF greatest(clock, pos >> 22) <= 3600000 OR (clock < epoch - 1735689600000 + 86400000
		AND NOT @home.snowflake_internal_is_within(clock << 22, epoch, bits, wanted, shard))
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = concat('clock is before or too close to the epoch ', to_timestamp(epoch / 1000)),
			HINT = 'Correct the clock, or use a layout whose epoch is at least an hour ago.';
	END IF;

	IF pos & gap <> shard << 12 OR pos >> 22 < clock THEN
		BEGIN
			LOOP
				IF has_lock OR pg_sequence_last_value(counter) & gap = shard << 12 THEN
					pos := nextval(counter);
				END IF;
				clock := @home.snowflake_internal_now();
				EXIT WHEN pos & gap = shard << 12 AND pos >> 22 >= clock;
				IF NOT has_lock THEN
					PERFORM @home.snowflake_internal_check_owner('open a tick');
					has_lock := pg_try_advisory_xact_lock('pg_class'::regclass::int, counter::int);
					CONTINUE WHEN has_lock;
					EXIT WHEN pos & gap = shard << 12 AND pos >> 22 > clock - 32 AND pg_sequence_last_value(ticks) = pos & ~4095;
					PERFORM pg_sleep(nap);
					nap := least(2 * nap, 0.05);
					CONTINUE;
				END IF;

				-- Only nextval() shows a value that RESTART has set.  A new sequence starts at 1.
				newest := coalesce(pg_sequence_last_value(ticks), nullif(nextval(ticks), 1));
				is_tampered := newest & 4194303 <> shard << 12;
				tick := greatest(((pos - (shard << 12) + 2097152) >> 22) + 1, (newest >> 22) + 1,
					clock + CASE WHEN is_tampered THEN 1001 ELSE 0 END);
				pos := NULL;
				EXIT WHEN tick >= 2199023255551;
				PERFORM setval(ticks, @home.snowflake_internal_start(tick, shard));
				IF is_tampered IS NOT TRUE THEN
					-- A tick that is ahead of the clock serves a burst, which needs all of its positions.
					pos := setval(counter, @home.snowflake_internal_start(tick, shard)
						+ CASE tick WHEN clock THEN @home.snowflake_internal_scatter(tick, bits, @home.snowflake_internal_salt()) ELSE 0 END);
					EXIT;
				END IF;

				-- Wait for the clock instead of issuing ids ahead of it.  If the tool then sets the
				-- position back, the position is behind the clock, and the next draw opens a new tick.
				PERFORM pg_sleep(1.003);
			END LOOP;
			RAISE SQLSTATE 'SF001';
		EXCEPTION WHEN SQLSTATE 'SF001' THEN
			NULL;
		END;
	END IF;

	IF @home.snowflake_internal_is_within(pos, epoch, bits, wanted, shard) IS NOT TRUE THEN
		RAISE sequence_generator_limit_exceeded USING
			MESSAGE = concat('layout with epoch ', to_timestamp(epoch / 1000), ' has run out of time'),
			HINT = 'Correct the clock if it is wrong. Otherwise move to a layout that ends later.';
	END IF;
	RETURN @home.snowflake_internal_wait(pos, counter, ticks);
END
$$;

