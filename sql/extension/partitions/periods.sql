-- The calendar periods from the one that holds "start" up to "stop", in the
-- session's time zone, each with the ending of its partition's name.

CREATE OR REPLACE FUNCTION snowflake_internal_periods(step interval, start timestamptz, stop timestamptz)
	RETURNS TABLE (unit text, since timestamptz, until timestamptz, suffix text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Intervals compare 30 days equal to a month, so match their text.
	unit := CASE
		WHEN step::text = interval '1 year'::text THEN 'year'
		WHEN step::text = interval '1 month'::text THEN 'month'
		WHEN step = '1 week' THEN 'week'
		WHEN step = '1 day' THEN 'day'
		WHEN step = '1 hour' THEN 'hour' END;
	IF unit IS NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('step "%s" is not a calendar period', step),
			HINT = 'Use 1 hour, 1 day, 1 week, 1 month or 1 year.';
	ELSIF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot create partitions from %s to %s', start, stop),
			HINT = 'Give two finite times, the earlier one first.';
	END IF;

	-- Where the clocks go back over midnight, the day starts at the second one.
	until := date_trunc(unit, start);
	IF until > start THEN
		until := date_trunc(unit, until - step);
	END IF;
	FOR i IN 1..10000 LOOP
		since := until;
		until := CASE WHEN unit = 'hour' THEN date_trunc(unit, since + step)
			ELSE (date_trunc(unit, since::timestamp) + step)::timestamptz END;
		suffix := to_char(since, CASE unit
			WHEN 'year' THEN 'YYYY' WHEN 'month' THEN 'YYYY_MM' WHEN 'week' THEN 'IYYY_"w"IW'
			WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24' END);
		RETURN NEXT;
		IF until >= stop THEN
			RETURN;
		END IF;
	END LOOP;
	RAISE program_limit_exceeded USING
		MESSAGE = format('more than 10000 partitions of one %s lie between %s and %s', unit, start, stop),
		HINT = 'Use a longer step or a shorter span.';
END
$$;

COMMENT ON FUNCTION snowflake_internal_periods(interval, timestamptz, timestamptz) IS 'internal: calendar periods';
