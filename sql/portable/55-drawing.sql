------------------------------------------------------------------------------
-- The functions that hand out ids
------------------------------------------------------------------------------

-- The server prepares each expression anew in each transaction, at a cost for each
-- operator in it, and a function that wraps another is costly to plan.  So the generator
-- is made several times from one text, with constants wherever possible.  The public ones run
-- with their owner's rights, so that callers need none on the sequences.  Setting a search_path
-- would be costly too, so these texts have no operator, and name the schema of each function.
DECLARE
	draw CONSTANT text := $$
DECLARE
	now bigint := pg_catalog.int8shl(@home.snowflake_internal_now(), 22);
	pos bigint := CASE WHEN @applies THEN pg_catalog.nextval(@counter) END;
BEGIN
	IF @home.snowflake_internal_is_timely(pos, now, @bits, @home.snowflake_internal_shard(@shard_bits))
		AND (@is_preset OR @home.snowflake_internal_is_within(pos, @epoch, @bits, @wanted, @shard))
	THEN
		-- The position is good, but the transaction must write WAL once.  Most that have no
		-- xid draw only one id, so they skip the costly setting that remembers the write.
		IF pg_catalog.pg_current_xact_id_if_assigned() IS NULL THEN
			RETURN pg_catalog.setval('@home.snowflake_flush', @issue);
		ELSIF pg_catalog.texteq(pg_catalog.current_setting('snowflake_portable.wrote', true), 'on') THEN
			RETURN @issue;
		END IF;@otherwise
	ELSE
		-- Most often the clock has moved on.  Open its tick, or leave the case to settle().
		DECLARE
			is_opened boolean;
		BEGIN
			IF (@is_preset OR @home.snowflake_internal_is_within(now, @epoch, @bits, @wanted, @shard))
				AND @home.snowflake_internal_lock_if_behind(@counter, @ticks, now, @shard)
			THEN
				pos := pg_catalog.setval(@counter, pg_catalog.int8or(pg_catalog.setval(@ticks, pg_catalog.int8or(now, pg_catalog.int4shl(@shard, 12))),
					@home.snowflake_internal_scatter(now, @bits, @home.snowflake_internal_salt())));
				is_opened := true;
			END IF;
			RAISE SQLSTATE 'SF001';
		EXCEPTION WHEN SQLSTATE 'SF001' OR numeric_value_out_of_range THEN
			IF is_opened THEN
				RETURN @issue;
			END IF;
		END;
		pos := @home.snowflake_internal_settle(@counter, @ticks, pos, @bits, @epoch, @wanted, @shard);
	END IF;
	RETURN CASE WHEN pg_catalog.set_config('snowflake_portable.wrote', 'on', true) IS NOT NULL
		THEN pg_catalog.setval('@home.snowflake_flush', @home.snowflake_internal_issue(@id)) END;
END
$$;

	-- This text passes a call that names a layout to the generator for that layout.
	dispatch CONSTANT text := $$
DECLARE
	epoch bigint;
BEGIN
	IF pg_catalog.texteq(layout, 'js53' COLLATE pg_catalog."C") AND @wanted IS NULL AND @home.snowflake_internal_epochs() IS NOT NULL THEN
		RETURN @home.snowflake_internal_draw_js53();
	END IF;
	epoch := coalesce(pg_catalog.int8(pg_catalog.jsonb_object_field(@home.snowflake_internal_epochs(), layout)),
		@home.snowflake_internal_epoch(layout::pg_catalog.text));
	IF pg_catalog.int84lt(epoch, 0) THEN
		RETURN @home.snowflake_internal_draw_js53(pg_catalog.int8not(epoch), @wanted);
	END IF;
	RETURN @home.snowflake_internal_draw(epoch, @wanted);
END
$$;
BEGIN
	FOR item IN SELECT * FROM (VALUES
		('internal_draw(epoch bigint, wanted int)', draw, 12, 'epoch', 'wanted'),
		('internal_draw_js53(epoch bigint, wanted int)', draw, 7, 'epoch', 'wanted'),
		('internal_draw_js53()', draw, 7, '1735689600000', 'NULL::int'),
		('next_id()', draw, 12, '1735689600000', 'NULL::int'),
		($$next_id(layout @home.snowflake_layout)$$, dispatch, 0, '', 'NULL::int'),
		($$next_id(layout @home.snowflake_layout, shard int)$$, dispatch, 0, '', 'shard'),

		-- This one draws standard ids itself, and dispatches the others.
		($$nextval(layout @home.snowflake_layout DEFAULT 'standard', shard int DEFAULT NULL)$$,
			replace(replace(draw, '@applies', $$pg_catalog.texteq(layout, 'standard' COLLATE pg_catalog."C") AND shard IS NULL$$),
				'@otherwise', concat(' ELSIF pos IS NULL THEN', replace(dispatch, '@wanted', 'shard'), ';')),
			12, '1735689600000', 'NULL::int')) v (signature, template, bits, epoch, wanted),
		concat(CASE bits WHEN 7 THEN '_js53' END) suffix
	LOOP
		-- A draw of js53 first locks snowflake_position, which snowflake_set_shard() relies on.
		body := replace(replace(item.template, '@otherwise', ''), '@applies', CASE item.bits WHEN 12 THEN 'true'
			ELSE $$(pg_catalog.pg_sequence_last_value('@home.snowflake_position') IS NULL) IS NOT NULL$$ END);
		body := replace(body, '@issue', CASE WHEN item.bits = 12 AND item.epoch <> 'epoch' THEN 'pos'
			ELSE '@home.snowflake_internal_issue(@id)' END);
		body := replace(body, '@id', '@home.snowflake_internal_id(pos, @epoch, @bits, @shard)');
		body := replace(body, '@is_preset', (item.epoch <> 'epoch')::text);
		body := replace(replace(replace(body, '@bits', item.bits::text), '@epoch', item.epoch), '@wanted', item.wanted);
		body := replace(body, '@shard_bits', CASE item.bits WHEN 7 THEN '5' ELSE '10' END);
		body := replace(body, '@shard', '@home.snowflake_internal_own_shard()');
		body := replace(body, '@counter', quote_literal('@home.snowflake_position' || item.suffix) || '::pg_catalog.regclass');
		body := replace(body, '@ticks', quote_literal('@home.snowflake_tick' || item.suffix) || '::pg_catalog.regclass');
		EXECUTE concat('CREATE OR REPLACE FUNCTION ', '@home.snowflake_', item.signature, ' RETURNS bigint LANGUAGE plpgsql VOLATILE',
			CASE WHEN NOT starts_with(item.signature, 'internal') THEN ' SECURITY DEFINER' END, ' AS ', quote_literal(body));
	END LOOP;
END;

CREATE OR REPLACE FUNCTION @home.snowflake_nextvals(n bigint, layout @home.snowflake_layout DEFAULT 'standard', shard int DEFAULT NULL)
	RETURNS SETOF bigint LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	epoch bigint := @home.snowflake_internal_epoch(layout::text);
BEGIN
	IF n IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'number of ids must not be null', HINT = 'Ask for zero or more ids.';
	ELSIF n < 0 THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('cannot generate ', n, ' ids'), HINT = 'Ask for zero or more ids.';
	END IF;
	RETURN QUERY SELECT CASE WHEN epoch < 0 THEN @home.snowflake_internal_draw_js53(~epoch, shard)
		ELSE @home.snowflake_internal_draw(epoch, shard) END FROM (SELECT generate_series(1, n)) numbers;
END
$$;

-- Keeps the generator out of this tick, and out of all earlier ones, by
-- moving the position into that tick's gap.  The setval() can take back only positions in
-- that gap.  The caller must see to it that its commit flushes.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_close_tick(counter regclass, tick bigint) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	closed bigint := @home.snowflake_internal_start(greatest(tick, 0), coalesce((@home.snowflake_internal_settings()).shard, 0)) + 2048;
BEGIN
	-- As in a draw, snowflake_position is the first sequence to be locked.
	PERFORM @home.snowflake_internal_check_owner('close a tick'), pg_sequence_last_value('@home.snowflake_position');
	WHILE NOT pg_try_advisory_xact_lock('pg_class'::regclass::int, counter::int) LOOP
		PERFORM pg_sleep(0.002);
	END LOOP;
	IF coalesce(pg_sequence_last_value(counter), nextval(counter)) < closed THEN
		PERFORM setval(counter, closed);
	END IF;
	RAISE SQLSTATE 'SF001';
EXCEPTION WHEN SQLSTATE 'SF001' THEN
	NULL;
END
$$;

CREATE OR REPLACE FUNCTION @home.snowflake_advance(id bigint, layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out())
	RETURNS void LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	id_time timestamptz := (@home.snowflake_internal_split(id, @home.snowflake_internal_parse(layout::text))).created_at;
BEGIN
	PERFORM @home.snowflake_internal_check_owner('advance the snowflake generator');
	IF id_time > clock_timestamp() + interval '7 days' THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('id ', id, ' is more than 7 days ahead of the clock'),
			HINT = 'Pass the layout that the id was made with, and check the clock.';
	END IF;
	PERFORM @home.snowflake_internal_close_tick(counter, (extract(epoch FROM id_time) * 1000)::bigint - 1735689600000)
	FROM unnest(ARRAY['@home.snowflake_position', '@home.snowflake_position_js53']::regclass[]) counter;
	PERFORM setval('@home.snowflake_flush', 1);
	IF id_time > clock_timestamp() + interval '6 s' THEN
		RAISE WARNING USING MESSAGE = concat('new ids in this database are refused until the clock nears ', id_time);
	END IF;
END
$$;

