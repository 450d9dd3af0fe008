------------------------------------------------------------------------------
-- The generator
--
-- A "position" is an id of the standard layout without its shard: the tick, in
-- ms since 2025, above 22 low bits.  The sequence snowflake_position holds the
-- last one.  Only the first 4,096 positions of a tick become ids, or 128 for js53,
-- which has sequences of its own.  The other four million are the tick's "gap".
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
-- Other sessions may draw meanwhile, but each that reaches the gap stops there to wait
-- for the lock, and no server has two million sessions.
--
-- The clock only decides which later tick is opened, so a step of the clock cannot
-- break the invariant.  After a step back, ids lead the clock, wait, or are refused.
--
-- A crash can lose the sequence's latest WAL records, which another session may have
-- written.  A commit flushes all earlier WAL, but only if its transaction has written
-- some.  So each transaction that draws writes a sequence at least once.
--
-- Tools set sequences too.  Padding moves the position into the gap, or by a
-- billion 238 ms ahead, which is harmless.  Against a tool that sets it back,
-- snowflake_tick has a second record of the newest tick, stamped with the shard.
-- If a tool has set that one as well, the stamp is wrong.  The generator then waits
-- for a second, which is as far as its ids may lead the clock.
------------------------------------------------------------------------------

-- The planner inlines the following functions into the generator.  Their bodies are
-- parsed here and now, so a caller's search_path cannot change what they mean.

-- The first position of the clock's tick.  The cast rounds to the nearest, and the
-- constant turns that into rounding down, with half a microsecond to spare for the
-- error of float8.  Any time past the end gives the last tick, which snowflake_tick cannot hold.
CREATE OR REPLACE FUNCTION snowflake_internal_now() RETURNS bigint VOLATILE
	RETURN least((date_part('epoch', clock_timestamp()) * 1000 - 1735689600000.4995)::bigint, 2199023255551) << 22;

-- Tests that the position is outside the gap, and from 0 to 511 ticks ahead of the clock.
CREATE OR REPLACE FUNCTION snowflake_internal_is_timely(pos bigint, now bigint, bits int) RETURNS boolean IMMUTABLE
	RETURN (pos - now) & ~((511::bigint << 22) | ((1 << bits) - 1)) = 0;

-- Tests that the position is within a layout of this epoch, and that a wanted shard is ours.
CREATE OR REPLACE FUNCTION snowflake_internal_fits(pos bigint, epoch bigint, wanted int, shard int) RETURNS boolean IMMUTABLE
	RETURN (epoch = 1735689600000 OR ((pos >> 22) + 1735689600000 - epoch) >> 41 = 0) AND (wanted IS NULL OR wanted = shard);

-- These test whether this transaction has written WAL, and see to it that it has.
CREATE OR REPLACE FUNCTION snowflake_internal_wrote_wal() RETURNS boolean STABLE
	RETURN current_setting('snowflake_portable.wrote', true) = 'on' COLLATE "C";
CREATE OR REPLACE FUNCTION snowflake_internal_durable(pos bigint) RETURNS bigint VOLATILE
	RETURN CASE WHEN snowflake_internal_wrote_wal() THEN pos
		WHEN set_config('snowflake_portable.wrote', 'on', true) IS NOT NULL THEN setval('snowflake_flush', pos) END;

-- Takes the lock, and says whether the clock's tick can be opened.  It can if both
-- sequences are behind it, and the stamp is right.  One mask tests both the sign of the
-- last difference and the stamp.
CREATE OR REPLACE FUNCTION snowflake_internal_lock_if_behind(counter regclass, ticks regclass, now bigint, shard int)
	RETURNS boolean VOLATILE
	RETURN CASE WHEN pg_advisory_xact_lock('pg_class'::regclass::int, counter::int) IS NOT NULL THEN
		pg_sequence_last_value(counter) < now - 2097152
		AND (pg_sequence_last_value(ticks) - now) & ((1::bigint << 63) | 4194303) = (1::bigint << 63) | (shard << 12) END;

-- What snowflake_tick holds while this tick is the newest.
CREATE OR REPLACE FUNCTION snowflake_internal_stamped(now bigint, shard int) RETURNS bigint IMMUTABLE
	RETURN now | (shard << 12);

-- A tick starts at a scattered sequence number, so that the low bits of ids are even.
CREATE OR REPLACE FUNCTION snowflake_internal_scattered(now bigint, bits int) RETURNS bigint IMMUTABLE
	RETURN now | (hashint8extended(now, 0) & (least(256, 1 << (bits - 2)) - 1));

-- The id at a position.  "bits" is the width of the sequence: 12, or 7 for js53.
CREATE OR REPLACE FUNCTION snowflake_internal_id(pos bigint, epoch bigint, bits int, shard int) RETURNS bigint IMMUTABLE
	RETURN CASE bits WHEN 12 THEN pos + (((1735689600000 - epoch) << 22) + (shard << 12))
		ELSE (((pos >> 22) + 1735689600000 - epoch) << 12) + (shard << 7) + (pos & 127) END;

-- Writes WAL and returns the id, for a transaction that has no xid.  Most of those draw
-- only once, so this leaves out the costly setting.  setval() returns its argument.
CREATE OR REPLACE FUNCTION snowflake_internal_first_id(pos bigint, epoch bigint, bits int, shard int) RETURNS bigint VOLATILE
	RETURN setval('snowflake_flush', pos) + CASE bits WHEN 12 THEN snowflake_internal_id(0, epoch, bits, shard)
		ELSE snowflake_internal_id(pos, epoch, bits, shard) - pos END;

-- Waits for at most five seconds, until the clock is within a second of the position.
CREATE OR REPLACE FUNCTION snowflake_internal_wait(pos bigint, counter regclass, ticks regclass) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	lead bigint;
BEGIN
	FOR naps IN 0..500 LOOP
		lead := (pos >> 22) + 1735689600000 - floor(extract(epoch FROM clock_timestamp()) * 1000);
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
-- It works only for the sequences' owner, or an API gateway would offer setval() to all.
CREATE OR REPLACE FUNCTION snowflake_internal_settle(counter regclass, ticks regclass, pos bigint, bits int,
	epoch bigint, wanted int, shard int, scattered bigint) RETURNS bigint
	LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	gap CONSTANT bigint := 4194304 - (1 << bits);
	shards CONSTANT int := CASE bits WHEN 7 THEN 32 ELSE 1024 END;
	clock bigint := floor(extract(epoch FROM clock_timestamp()) * 1000) - 1735689600000;
	newest bigint;
	tick bigint;
	is_tampered boolean;
BEGIN
	IF wanted NOT BETWEEN 0 AND shards - 1 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('shard ', wanted, ' is out of range for the layout'),
			HINT = concat('Use a shard from 0 to ', shards - 1, '.');
	ELSIF wanted <> shard THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('shard ', wanted, ' is not held by this database'),
			HINT = 'Leave out the shard. Logical shards need the snowflake extension.';
	ELSIF (greatest(clock, pos >> 22) + 1735689600000 >= epoch) IS NOT TRUE THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('clock is before the epoch ', to_timestamp(epoch / 1000)),
			HINT = 'Correct the clock, or use a layout with an earlier epoch.';
	END IF;

	IF pos & gap <> 0 OR pos >> 22 < clock THEN
		IF EXISTS (SELECT FROM pg_class WHERE oid IN (counter, ticks) AND NOT pg_has_role(relowner, 'USAGE')) THEN
			RAISE insufficient_privilege USING MESSAGE = concat('must be owner of sequence ', counter),
				HINT = 'Call snowflake_next_id().';
		END IF;
		BEGIN
			PERFORM pg_advisory_xact_lock('pg_class'::regclass::int, counter::int);
			LOOP
				pos := nextval(counter);
				clock := floor(extract(epoch FROM clock_timestamp()) * 1000) - 1735689600000;
				EXIT WHEN pos & gap = 0 AND pos >> 22 >= clock;

				-- Only nextval() shows a value that RESTART has set.  A new sequence starts at 1.
				newest := coalesce(pg_sequence_last_value(ticks), nullif(nextval(ticks), 1));
				is_tampered := newest & 4194303 <> shard << 12;
				tick := greatest(((pos + 2097152) >> 22) + 1, (newest >> 22) + 1, clock + CASE WHEN is_tampered THEN 1001 ELSE 0 END);
				pos := NULL;
				EXIT WHEN tick >= 2199023255551;
				PERFORM setval(ticks, (tick << 22) | (shard << 12));
				IF is_tampered IS NOT TRUE THEN
					-- A tick that is ahead of the clock serves a burst, which needs all of its positions.
					pos := setval(counter, (tick << 22) | CASE tick WHEN clock THEN scattered & 255 ELSE 0 END);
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

	IF (((pos >> 22) + 1735689600000 - epoch) >> 41 = 0) IS NOT TRUE THEN
		RAISE sequence_generator_limit_exceeded USING
			MESSAGE = concat('layout with epoch ', to_timestamp(epoch / 1000), ' has run out of time'),
			HINT = 'Correct the clock if it is wrong. Otherwise move to a layout that ends later.';
	END IF;
	RETURN pos;
END
$$;

