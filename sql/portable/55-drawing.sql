------------------------------------------------------------------------------
-- The functions that hand out ids
------------------------------------------------------------------------------

-- Tests that a call asks for this preset, and names no shard.
CREATE OR REPLACE FUNCTION snowflake_internal_is(layout text, shard int, preset text) RETURNS boolean IMMUTABLE
	RETURN layout = preset COLLATE "C" AND shard IS NULL;

-- The planner folds this call, unless the layout is not declared and it refuses.
CREATE OR REPLACE FUNCTION snowflake_internal_has_js53() RETURNS boolean IMMUTABLE
	RETURN snowflake_internal_generable('js53') IS NOT NULL;

-- These return the epoch of a layout to generate in, or its complement for js53.  Reading
-- a layout costs more than drawing an id, so the session keeps the answer in a setting.
CREATE OR REPLACE FUNCTION snowflake_internal_memo(layout text) RETURNS text IMMUTABLE
	RETURN 'snowflake_portable.layout_' || to_hex(hashtextextended(layout COLLATE "C", 0));
CREATE OR REPLACE FUNCTION snowflake_internal_recall(layout text) RETURNS bigint STABLE
	RETURN nullif(current_setting(snowflake_internal_memo(layout), true), '')::bigint;
CREATE OR REPLACE FUNCTION snowflake_internal_memorize(layout text) RETURNS bigint VOLATILE
	RETURN (SELECT set_config(snowflake_internal_memo(layout),
			CASE sequence_bits WHEN 7 THEN ~epoch ELSE epoch END::text, false)::bigint
		FROM snowflake_internal_generable(layout));

-- The server prepares each expression anew in each transaction, at a cost for each
-- operator in it, and a function that wraps another is costly to plan.  So the generator
-- is made several times from one text, with constants wherever possible.  It runs with its
-- owner's rights, so that callers need none on the sequences.  Setting a search_path would
-- be costly too, so these texts have no operator, and name the schema of each function.
DECLARE
	draw CONSTANT text := $$
DECLARE
	now bigint := @home.snowflake_internal_now();
	pos bigint := CASE WHEN @applies THEN pg_catalog.nextval(@counter) END;
BEGIN
	IF @home.snowflake_internal_is_timely(pos, now, @bits) AND @home.snowflake_internal_fits(pos, @epoch, @wanted, @shard) THEN
		-- The position is good.  Return it here, unless the transaction needs its first durable().
		IF pg_catalog.pg_current_xact_id_if_assigned() IS NULL THEN
			RETURN @home.snowflake_internal_first_id(pos, @epoch, @bits, @shard);
		ELSIF @home.snowflake_internal_wrote_wal() THEN
			RETURN @home.snowflake_internal_id(pos, @epoch, @bits, @shard);
		END IF;@otherwise
	ELSE
		-- Most often the clock has moved on.  Open its tick, or leave the case to settle().
		DECLARE
			opened bigint;
		BEGIN
			IF @home.snowflake_internal_fits(now, @epoch, @wanted, @shard)
				AND @home.snowflake_internal_lock_if_behind(@counter, @ticks, now, @shard)
			THEN
				opened := CASE WHEN pg_catalog.setval(@ticks, @home.snowflake_internal_stamped(now, @shard)) IS NOT NULL
					THEN pg_catalog.setval(@counter, @home.snowflake_internal_scattered(now, @bits)) END;
			END IF;
			RAISE SQLSTATE 'SF001';
		EXCEPTION WHEN SQLSTATE 'SF001' OR numeric_value_out_of_range THEN
			IF opened IS NOT NULL THEN
				RETURN @home.snowflake_internal_id(opened, @epoch, @bits, @shard);
			END IF;
		END;
		pos := @home.snowflake_internal_settle(@counter, @ticks, pos, @bits, @epoch, @wanted, @shard,
			@home.snowflake_internal_scattered(now, @bits));
		pos := @home.snowflake_internal_wait(pos, @counter, @ticks);
	END IF;
	pos := @home.snowflake_internal_durable(pos);
	RETURN @home.snowflake_internal_id(pos, @epoch, @bits, @shard);
END
$$;

	-- This text passes a call that names a layout to the generator for that layout.
	dispatch CONSTANT text := $$
DECLARE
	epoch bigint;
BEGIN
	IF @home.snowflake_internal_is(layout, @wanted, 'js53') THEN
		RETURN @home.snowflake_internal_draw_js53();
	END IF;
	epoch := coalesce(@home.snowflake_internal_recall(layout), @home.snowflake_internal_memorize(layout));
	IF pg_catalog.int84lt(epoch, 0) THEN
		RETURN @home.snowflake_internal_draw_js53(pg_catalog.int8not(epoch), @wanted);
	END IF;
	RETURN @home.snowflake_internal_draw(epoch, @wanted);
END
$$;
BEGIN
	FOR item IN SELECT * FROM (VALUES
		('snowflake_internal_draw(epoch bigint, wanted int)', draw, 12, 'epoch', 'wanted'),
		('snowflake_internal_draw_js53(epoch bigint, wanted int)', draw, 7, 'epoch', 'wanted'),
		('snowflake_internal_draw_js53()', draw, 7, '1735689600000', 'NULL'),
		('snowflake_next_id()', draw, 12, '1735689600000', 'NULL'),
		('snowflake_next_id(layout snowflake_layout)', dispatch, 0, '', 'NULL'),
		('snowflake_next_id(layout snowflake_layout, shard int)', dispatch, 0, '', 'shard'),

		-- This one draws standard ids itself, and dispatches the others.
		('snowflake_nextval(layout snowflake_layout DEFAULT ''standard'', shard int DEFAULT NULL)',
			replace(replace(draw, '@applies', '@home.snowflake_internal_is(layout, shard, ''standard'')'),
				'@otherwise', concat(' ELSIF pos IS NULL THEN', replace(dispatch, '@wanted', 'shard'), ';')),
			12, '1735689600000', 'NULL')) v (signature, template, bits, epoch, wanted)
	LOOP
		body := replace(item.template, '@otherwise', '');
		body := replace(body, '@applies', CASE item.bits WHEN 7 THEN '@home.snowflake_internal_has_js53()' ELSE 'true' END);
		body := replace(replace(replace(body, '@bits', item.bits::text), '@epoch', item.epoch), '@wanted', item.wanted);
		body := replace(body, '@shard', concat('@home.snowflake_internal_shard(', CASE item.bits WHEN 7 THEN 5 ELSE 10 END, ')'));
		body := replace(body, '@home', home);
		body := replace(body, '@counter', quote_literal(concat(home, '.snowflake_position', CASE item.bits WHEN 7 THEN '_js53' END)));
		body := replace(body, '@ticks', quote_literal(concat(home, '.snowflake_tick', CASE item.bits WHEN 7 THEN '_js53' END)));
		EXECUTE concat('CREATE OR REPLACE FUNCTION ', item.signature,
			' RETURNS bigint LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS ', quote_literal(body));
	END LOOP;
END;

CREATE OR REPLACE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'standard', shard int DEFAULT NULL)
	RETURNS SETOF bigint LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
	l snowflake_internal_fields := snowflake_internal_generable(layout);
BEGIN
	IF n IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'number of ids must not be null', HINT = 'Ask for zero or more ids.';
	ELSIF n < 0 THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('cannot generate ', n, ' ids'), HINT = 'Ask for zero or more ids.';
	END IF;
	RETURN QUERY SELECT CASE l.sequence_bits WHEN 7 THEN snowflake_internal_draw_js53(l.epoch, shard)
		ELSE snowflake_internal_draw(l.epoch, shard) END FROM (SELECT generate_series(1, n)) numbers;
END
$$;

-- Keeps the generator out of the tick at this Unix ms, and out of all earlier ones, by
-- moving the position into that tick's gap.  The setval() can take back only positions in
-- that gap.  The caller must see to it that its commit flushes.
CREATE OR REPLACE FUNCTION snowflake_internal_close(counter regclass, ms bigint) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	closed bigint := greatest(ms - 1735689600000, 0) * 4194304 + 4096;
BEGIN
	IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = counter), 'USAGE') THEN
		RAISE insufficient_privilege USING MESSAGE = concat('must be owner of sequence ', counter),
			HINT = 'Call snowflake_advance().';
	END IF;
	PERFORM pg_advisory_xact_lock('pg_class'::regclass::int, counter::int);
	IF coalesce(pg_sequence_last_value(counter), nextval(counter)) < closed THEN
		PERFORM setval(counter, closed);
	END IF;
	RAISE SQLSTATE 'SF001';
EXCEPTION WHEN SQLSTATE 'SF001' THEN
	NULL;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint, layout snowflake_layout DEFAULT snowflake_internal_left_out()) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT SET search_path FROM CURRENT
AS $$
DECLARE
	id_time timestamptz := snowflake_internal_time(id, snowflake_internal_parse(layout));
BEGIN
	PERFORM snowflake_internal_check_owner('advance the snowflake generator');
	IF id_time > clock_timestamp() + interval '7 days' THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('id ', id, ' is more than 7 days ahead of the clock'),
			HINT = 'Pass the layout that the id was made with, and check the clock.';
	END IF;
	PERFORM snowflake_internal_close(counter, (extract(epoch FROM id_time) * 1000)::bigint)
	FROM unnest('{snowflake_position, snowflake_position_js53}'::regclass[]) counter;
	PERFORM snowflake_internal_durable(1);
	IF id_time > clock_timestamp() + interval '6 s' THEN
		RAISE WARNING USING MESSAGE = concat('new ids in this database are refused until the clock nears ', id_time);
	END IF;
END
$$;

