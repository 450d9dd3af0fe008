------------------------------------------------------------------------------
-- Taking ids apart and putting them together
--
-- The planner inlines the SQL functions, which leaves plain arithmetic for each
-- row.  Each public one uses its arguments once, so that it is inlined, and its
-- layout folded, even where the id is a costly expression.
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION snowflake_internal_split(id bigint, l snowflake_internal_fields,
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int)
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	ms bigint := l.epoch + least(id >> (l.shard_bits + l.sequence_bits), 9224318016000000 / l.tick) * l.tick;
BEGIN
	IF id >> (l.time_bits + l.shard_bits + l.sequence_bits) <> 0 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('id ', id, ' is out of range for the layout'),
			HINT = 'Pass the layout that the id was made with.';
	END IF;
	created_at := CASE WHEN ms >= 9224318016000000 THEN 'infinity'
		ELSE (date '1970-01-01' + (ms / 86400000)::int + mod(ms, 86400000) * interval '1 ms') AT TIME ZONE 'UTC' END;
	shard := (id >> CASE WHEN l.sequence_first THEN 0 ELSE l.sequence_bits END) & ~(-1 << l.shard_bits);
	sequence := (id >> CASE WHEN l.sequence_first THEN l.shard_bits ELSE 0 END) & ~(-1 << l.sequence_bits);
	IF l.datacenter_bits > 0 THEN
		datacenter := shard >> (l.shard_bits - l.datacenter_bits);
		worker := shard & ~(-1 << (l.shard_bits - l.datacenter_bits));
	END IF;
END
$$;

-- A float8 of seconds is exact to the microsecond until 2106.  Later times, and ids
-- that are out of range, take the slow way.
CREATE OR REPLACE FUNCTION snowflake_internal_time(id bigint, l snowflake_internal_fields) RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE
	RETURN CASE WHEN id BETWEEN 0 AND (greatest(0, least((4294967296000 - l.epoch) / l.tick, (1::bigint << l.time_bits) - 1))
			<< (l.shard_bits + l.sequence_bits)) - 1
		THEN to_timestamp(((id >> (l.shard_bits + l.sequence_bits)) + l.epoch / l.tick)::float8 / (1000 / l.tick))
		ELSE (snowflake_internal_split(id, l)).created_at END;
CREATE OR REPLACE FUNCTION snowflake_internal_field(id bigint, l snowflake_internal_fields, of_shard boolean) RETURNS int
	IMMUTABLE PARALLEL SAFE
	RETURN CASE
		WHEN id >> (l.time_bits + l.shard_bits + l.sequence_bits) <> 0 THEN (snowflake_internal_split(id, l)).shard
		WHEN of_shard THEN (id >> CASE WHEN l.sequence_first THEN 0 ELSE l.sequence_bits END) & ~(-1 << l.shard_bits)
		ELSE (id >> CASE WHEN l.sequence_first THEN l.shard_bits ELSE 0 END) & ~(-1 << l.sequence_bits) END;

CREATE OR REPLACE FUNCTION snowflake_decode(id bigint, layout snowflake_layout DEFAULT snowflake_internal_left_out(),
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int)
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_split(id, snowflake_internal_parse(layout));
CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT snowflake_internal_left_out())
	RETURNS timestamptz IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_time(id, snowflake_internal_parse(layout));
CREATE OR REPLACE FUNCTION snowflake_shard(id bigint, layout snowflake_layout DEFAULT snowflake_internal_left_out())
	RETURNS int IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_field(id, snowflake_internal_parse(layout), true);
CREATE OR REPLACE FUNCTION snowflake_sequence(id bigint, layout snowflake_layout DEFAULT snowflake_internal_left_out())
	RETURNS int IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_field(id, snowflake_internal_parse(layout), false);

-- The first id of the tick that holds a time, or with "last" = 1 its last id.
CREATE OR REPLACE FUNCTION snowflake_internal_edge(ts timestamptz, l snowflake_internal_fields, last int) RETURNS bigint
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN greatest(-last, least((floor((extract(epoch FROM ts AT TIME ZONE interval '0') * 1000 - l.epoch) * (1.0 / l.tick)) + last)
		* (1::bigint << (l.shard_bits + l.sequence_bits)) - last, ~(-1::bigint << (l.time_bits + l.shard_bits + l.sequence_bits))));
CREATE OR REPLACE FUNCTION snowflake_min_id(ts timestamptz, layout snowflake_layout DEFAULT snowflake_internal_left_out())
	RETURNS bigint IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_edge(ts, snowflake_internal_parse(layout), 0);
CREATE OR REPLACE FUNCTION snowflake_max_id(ts timestamptz, layout snowflake_layout DEFAULT snowflake_internal_left_out())
	RETURNS bigint IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_edge(ts, snowflake_internal_parse(layout), 1);

CREATE OR REPLACE FUNCTION snowflake_internal_join(ts timestamptz, shard int, sequence int, l snowflake_internal_fields)
	RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	ticks numeric := floor((extract(epoch FROM ts) * 1000 - l.epoch) * (1.0 / l.tick));
BEGIN
	IF ticks < 0 OR ticks >= 1::bigint << l.time_bits THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('time ', ts, ' is out of range for the layout'),
			DETAIL = concat('The layout begins at ', to_timestamp(l.epoch / 1000.0), '.'),
			HINT = 'Use a layout whose epoch is before the oldest row, such as ''epoch=2010-01-01''. It lasts 69 years from then.';
	ELSIF shard >> l.shard_bits <> 0 OR sequence >> l.sequence_bits <> 0 THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = concat('shard ', shard, ' or sequence ', sequence, ' is out of range for the layout'),
			HINT = concat('Use a shard from 0 to ', ~(-1 << l.shard_bits),
				' and a sequence from 0 to ', ~(-1 << l.sequence_bits), '.');
	END IF;
	RETURN (ticks::bigint << (l.shard_bits + l.sequence_bits)) | CASE WHEN l.sequence_first
		THEN (sequence::bigint << l.shard_bits) | shard ELSE (shard::bigint << l.sequence_bits) | sequence END;
END
$$;
CREATE OR REPLACE FUNCTION snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout snowflake_layout DEFAULT snowflake_internal_left_out()) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_join(created_at, shard, sequence, snowflake_internal_parse(layout));

