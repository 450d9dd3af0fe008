-- The ids that the columns hold already: new ones must exceed them, and their
-- owner should know what times they will read as.

CREATE OR REPLACE FUNCTION snowflake_internal_check_ids(keys pg_attribute[], layout snowflake_layout, dry_run boolean)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	key pg_attribute;
	label text;
	lowest bigint;
	highest bigint;
	epoch timestamptz := (@extschema@.snowflake_layout_info(layout)).epoch;
	earliest timestamptz;
	latest timestamptz;
	next_id bigint;
	fitting text;
	small text[];
	large text[];
BEGIN
	FOREACH key IN ARRAY keys LOOP
		label := format('%s.%I', key.attrelid::regclass, key.attname);
		EXECUTE format('SELECT min(%1$I)::bigint, max(%1$I)::bigint FROM %2$s',
			key.attname, key.attrelid::regclass) INTO lowest, highest;

		-- Drawing an id also proves that inserts will work.  A dry run takes the most that one could be.
		IF NOT dry_run THEN
			next_id := @extschema@.snowflake_nextval(layout, NULL::int);
		ELSIF next_id IS NULL OR highest >= next_id THEN
			SELECT @extschema@.snowflake_max_id(clock_timestamp() + coalesce(drift, '0') + tick, layout) INTO next_id
			FROM @extschema@.snowflake_status(layout, NULL::int), @extschema@.snowflake_layout_info(layout);
		END IF;
		IF highest >= next_id THEN
			SELECT string_agg(preset::text, ', ') INTO fitting FROM @extschema@.snowflake_internal_presets() preset
			WHERE @extschema@.snowflake_max_id(clock_timestamp(), preset) >= highest;
			RAISE numeric_value_out_of_range USING
				MESSAGE = format('column %s has id %s, above what layout "%s" would issue now', label, highest, layout),
				DETAIL = 'New ids would sort before it, and could one day collide with it.',
				HINT = coalesce('These presets would fit: ' || fitting || '.',
					'No preset would fit. Use a custom layout with an earlier epoch, or renumber the highest rows.');
		END IF;

		CONTINUE WHEN highest IS NULL OR highest < 0;
		earliest := @extschema@.snowflake_timestamp(greatest(lowest, 0), layout);
		latest := @extschema@.snowflake_timestamp(highest, layout);
		IF earliest < epoch + interval '1 day' THEN
			small := array_append(small, label);
		END IF;
		IF latest >= epoch + interval '1 day' THEN
			large := array_append(large, format('%s: %s to %s', label, earliest, latest));
		END IF;
	END LOOP;

	IF small IS NOT NULL THEN
		RAISE WARNING 'existing small ids will read as the layout''s epoch, %', epoch USING
			DETAIL = format('A DELETE of old rows by the time in their ids would take all such rows of %s.',
				array_to_string(small, ', ')),
			HINT = 'Keep their own timestamp column, and go by that for them.';
	END IF;
	IF large IS NOT NULL THEN
		RAISE WARNING 'existing large ids will read as times in layout "%"', layout USING
			DETAIL = array_to_string(large, E'\n'),
			HINT = 'If another generator made them and these times are wrong, convert with that generator''s layout.';
	END IF;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_presets() RETURNS SETOF snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean)
	IS 'internal: judge the existing ids of columns that are to be converted';
COMMENT ON FUNCTION snowflake_internal_presets() IS 'internal: the presets';
