------------------------------------------------------------------------------
-- The horizon
--
-- nextval() locks the sequence before it draws, and the lock lasts until the end of the
-- transaction, also a prepared one.  So whoever has drawn a position up to the present one
-- has ended, or holds that lock.  pg_sequence_last_value() would take the same lock, and
-- two callers would then wait for each other, so the position is read with a SELECT.
------------------------------------------------------------------------------

-- Waits for the other transactions that have drawn, apart from those known to have begun
-- after "began".  Returns a time before which no open transaction had drawn, or NULL if
-- "patience" runs out.  The server cannot see this wait, so the function looks for deadlocks itself.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_await(counter regclass, began timestamptz, patience interval) RETURNS timestamptz
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	settled timestamptz := clock_timestamp();
	waited interval := interval '0';
	awaited text[];
	pids int[];
BEGIN
	SELECT array_agg(virtualtransaction) FILTER (WHERE (xact_start > began) IS NOT TRUE),
		least(settled, min(xact_start) FILTER (WHERE xact_start > began)) INTO awaited, settled
	FROM pg_locks LEFT JOIN pg_stat_get_activity(NULL) USING (pid)
	WHERE relation = counter AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND mode = 'RowExclusiveLock' AND granted AND pid IS DISTINCT FROM pg_backend_pid();
	WHILE awaited IS NOT NULL AND waited < patience LOOP
		PERFORM pg_sleep_for(least(waited / 4 + '1 ms', '50 ms'));
		waited := waited + least(waited / 4 + '1 ms', '50 ms');
		SELECT array_agg(virtualtransaction), array_agg(pid) INTO awaited, pids FROM pg_locks
		WHERE relation = counter AND virtualtransaction = ANY (awaited);
		IF waited > '1 s' AND pg_backend_pid() IN (WITH RECURSIVE chain (pid) AS (
			SELECT unnest(pids) UNION SELECT unnest(pg_blocking_pids(pid)) FROM chain) TABLE chain)
		THEN
			RAISE deadlock_detected USING MESSAGE = 'a transaction that has drawn a snowflake id is waiting for this one',
				HINT = 'Try again, and make this call before the transaction takes any lock.';
		END IF;
	END LOOP;
	RETURN CASE WHEN awaited IS NULL THEN settled END;
END
$$;

-- This is a procedure because its answer holds only for later statements, which have newer snapshots.
CREATE OR REPLACE PROCEDURE @home.snowflake_await_horizon(INOUT below bigint,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out())
	LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	epoch bigint := @home.snowflake_internal_epoch(layout::text);
	bits int := CASE WHEN epoch < 0 THEN 7 ELSE 12 END;
	counter regclass := concat('@home.snowflake_position', CASE bits WHEN 7 THEN '_js53' END);
	previous bigint := below;
	pos bigint;
BEGIN
	IF pg_is_in_recovery() OR EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
		OR EXISTS (SELECT FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database())
	THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'cannot find a horizon on a standby, on a subscriber or with Citus',
			HINT = 'Store the horizon in a row on the server that draws the ids, and read that row here.';
	ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'cannot wait for the horizon outside READ COMMITTED',
			HINT = 'Make this call before the transaction begins, so that its snapshot has the rows below the horizon.';
	ELSIF EXISTS (SELECT FROM pg_locks WHERE relation = counter AND mode = 'RowExclusiveLock' AND pid = pg_backend_pid()) THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'cannot wait for the horizon in a transaction that has drawn an id',
			HINT = 'Make this call before the first insert, or commit first.';
	END IF;

	-- No later draw gets a position below "pos".  The shard may change at any moment, so the bound
	-- must not depend on it.  A position that does not fit js53 is rounded up to one that does.
	EXECUTE concat('SELECT last_value + is_called::int FROM ', counter) INTO pos;
	pos := CASE WHEN bits = 12 THEN pos WHEN (pos >> 12) & 1023 > 31 THEN (pos | 4194303) + 1
		WHEN pos & 4095 > 127 THEN (pos | 4095) + 1 ELSE pos END;
	below := CASE WHEN @home.snowflake_internal_is_within(pos, greatest(epoch, ~epoch), bits, NULL::int, NULL::int)
		THEN @home.snowflake_internal_id(pos, greatest(epoch, ~epoch), bits, (pos >> 12 & 1023)::int) ELSE 0 END;
	PERFORM @home.snowflake_internal_await(counter, 'infinity'::timestamptz, interval '100 years');

	-- A crash must not take the position back below a bound that the caller keeps.
	IF below IS DISTINCT FROM previous AND current_setting('transaction_read_only') = 'off' THEN
		PERFORM setval('@home.snowflake_flush', 1);
	END IF;
END
$$;

