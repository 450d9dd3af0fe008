------------------------------------------------------------------------------
-- Layouts
--
-- The planner folds these functions to constants, so a query reads its layout
-- once and not for each row.  A parallel worker cannot catch errors, so nothing
-- is cast until it is known to be valid.
------------------------------------------------------------------------------

-- Reads a preset, an epoch or both, or the text with every key that the extension writes.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_parse(layout text, OUT l @home.snowflake_internal_fields)
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	presets CONSTANT jsonb := '{
		"standard": "{1735689600000,1,41,10,12,5,0}", "js53": "{1735689600000,1,41,5,7,0,0}",
		"twitter": "{1288834974657,1,41,10,12,5,0}", "discord": "{1420070400000,1,41,10,12,5,0}",
		"pgedge": "{1672531200000,1,41,10,12,0,0}", "instagram": "{1314220021721,1,40,13,10,0,0}",
		"sonyflake": "{1409529600000,10,39,16,8,0,1}", "sonyflake_v2": "{1735689600000,10,39,16,8,0,1}",
		"mastodon": "{0,1,47,0,16,0,0}"}'::jsonb;
	v bigint[] := (presets ->> layout)::bigint[];
	part text[];	-- the preset in 1, the epoch in 3, and the other keys in 5 to 10
	iso text[];		-- the date in 1 to 3, the time in 5, and the offset in 10, with its minutes in 12
	day date;
BEGIN
	IF v IS NULL THEN
		part := regexp_match(regexp_replace(btrim(lower(left(layout, 1001) COLLATE "C")), '^epoch', 'standard, epoch'),
			'^([a-z0-9_]+)(| *, *epoch *= *([^ ,][^,]*)(|, tick=(1ms|10ms|100ms|1s), time=([0-9]{1,2}), shard=([0-9]{1,2}),'
			' sequence=([0-9]{1,2}), datacenter=([0-9]{1,2}), order=(shard|sequence)_first))$');
		v := (presets ->> part[1])::bigint[];
		IF v IS NOT NULL AND part[5] IS NOT NULL THEN
			v := ARRAY[NULL, rtrim(replace(part[5], '1s', '1000'), 'ms')::bigint] || part[6:9]::bigint[] || (part[10] = 'sequence')::int;
		END IF;

		iso := regexp_match(part[3], '^([1-9][0-9]{3})-(0[1-9]|1[0-2])-([0-9]{2})'
			'(|[t ](([01][0-9]|2[0-3]):[0-5][0-9](|:[0-5][0-9](|[.][0-9]{1,3}))))'
			' *(|z|utc|([+-](0[0-9]|1[0-5])(|:[0-5][0-9])))$');
		day := make_date(iso[1]::int, iso[2]::int, 1) + iso[3]::int - 1;
		v[1] := CASE
			WHEN part[3] IS NULL THEN v[1]
			WHEN part[3] ~ '^(0|[0-9]{13})$' THEN part[3]::bigint
			WHEN extract(day FROM day) = iso[3]::int THEN (1000 * extract(epoch FROM day + coalesce(iso[5]::time, '00:00')
				- coalesce((iso[10] || CASE iso[12] WHEN '' THEN ' hours' ELSE '' END)::interval, '0')))::bigint END;
	END IF;

	l := ROW(v[1], v[2]::int, v[3]::int, v[4]::int, v[5]::int, v[6]::int, v[7] = 1);
	IF (length(layout) <= 1000 AND l.epoch BETWEEN 0 AND 253402300799999 AND mod(l.epoch, l.tick) = 0
		AND l.time_bits >= 1 AND l.shard_bits BETWEEN l.datacenter_bits AND 31 AND l.sequence_bits BETWEEN 1 AND 20
		AND l.time_bits + l.shard_bits + l.sequence_bits <= 63) IS NOT TRUE
	THEN
		RAISE invalid_text_representation USING MESSAGE = concat('cannot read snowflake layout "', left(layout, 200), '"'),
			HINT = 'Give a preset, an epoch as a date or as 13 digits of Unix ms, or both, as in ''instagram, epoch=2018-01-01''. '
				'For other widths, give every key in this order: '
				'''epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first''.';
	END IF;
END
$$;

-- Returns the epoch of a layout that can be generated in, or for js53 the epoch's complement.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_epoch_of(l @home.snowflake_internal_fields) RETURNS bigint IMMUTABLE
	RETURN CASE WHEN l.tick <> 1 OR l.time_bits <> 41 OR l.sequence_first THEN NULL
		WHEN (l.shard_bits, l.sequence_bits) = (10, 12) THEN l.epoch WHEN (l.shard_bits, l.sequence_bits) = (5, 7) THEN ~l.epoch END;

-- Returns the same, or refuses.  Any layout but standard needs a declaration by snowflake_set_shard().
CREATE OR REPLACE FUNCTION @home.snowflake_internal_epoch(layout text) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	l @home.snowflake_internal_fields := @home.snowflake_internal_parse(layout);
BEGIN
	IF layout IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'snowflake layout must not be null',
			HINT = 'Name a layout, or leave out the argument for ''standard''.';
	ELSIF @home.snowflake_internal_epoch_of(l) IS NULL THEN
		RAISE feature_not_supported USING MESSAGE = concat('layout "', layout, '" needs the snowflake extension'),
			HINT = 'The portable edition generates standard, twitter, discord, pgedge and js53, with any epoch.';
	ELSIF (@home.snowflake_internal_settings()).layout IS NULL AND l <> @home.snowflake_internal_parse('standard') THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('layout "', layout, '" is not declared in this database'),
			DETAIL = 'Once it is, a call that leaves out its layout is refused, rather than answered for the wrong one.',
			HINT = (SELECT concat('Run SELECT ', '@home.snowflake_set_shard(', coalesce(shard::text, 'N'), ', ', quote_literal($1),
				CASE WHEN shard IS NOT NULL AND birthplace IS NULL THEN ', ''allow''' END, ').') FROM @home.snowflake_internal_settings());
	END IF;
	RETURN @home.snowflake_internal_epoch_of(l);
END
$$;

-- Reading a layout costs more than drawing an id.  So the generator's plans keep the answers for
-- the presets and the declared layout, as a constant.  It is NULL while no layout is declared.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_epochs() RETURNS jsonb IMMUTABLE
	RETURN (SELECT jsonb_strip_nulls(jsonb_object_agg(spelling, @home.snowflake_internal_epoch_of(@home.snowflake_internal_parse(spelling))))
		FROM @home.snowflake_internal_settings(), unnest(ARRAY['standard', 'js53', 'twitter', 'discord', 'pgedge', layout]) spelling
		WHERE layout IS NOT NULL);

