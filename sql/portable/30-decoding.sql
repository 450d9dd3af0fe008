------------------------------------------------------------------------------
-- Taking ids apart and putting them together
--
-- The planner inlines the SQL functions, which leaves plain arithmetic for each
-- row.  Each public one uses its arguments once, so that it is inlined, and its
-- layout folded, even where the id is a costly expression.  An open session keeps what
-- was inlined into an index, so the functions that remain there must keep their signatures.
------------------------------------------------------------------------------

-- The first id of the tick that holds a time, or with "last" = 1 its last id.  A query evaluates
-- its bound several times, and a SQL function would be planned for each of them.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_edge(ts timestamptz, l @home.snowflake_internal_fields, last int) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN greatest(-last, least((floor((extract(epoch FROM ts AT TIME ZONE interval '0') * 1000 - l.epoch) * (1.0 / l.tick)) + last)
		* (1::bigint << (l.shard_bits + l.sequence_bits)) - last, ~(-1::bigint << (l.time_bits + l.shard_bits + l.sequence_bits))));
END
$$;
CREATE OR REPLACE FUNCTION @home.snowflake_min_id(ts timestamptz,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out()) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_edge(ts, @home.snowflake_internal_parse(layout::text), 0);
CREATE OR REPLACE FUNCTION @home.snowflake_max_id(ts timestamptz,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out()) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_edge(ts, @home.snowflake_internal_parse(layout::text), 1);

-- Ids below this one came from a counter, and hold no time.  They are below 2^40, and read as
-- the epoch's first hour.  "shift" is the number of bits below the time.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_counters_end(tick int, shift int) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
	AS 'BEGIN RETURN least(1::bigint << 40, (3600000 / tick)::bigint << least(shift, 40)); END';

-- Returns the id, unless it is a counter's.  Earlier releases decoded those, so a restore must too.
-- The SET clause only spares each query the planner's attempt to inline this rare case.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_dated(id bigint, l @home.snowflake_internal_fields) RETURNS bigint
	IMMUTABLE PARALLEL SAFE SET jit = off
	RETURN (SELECT CASE WHEN id BETWEEN 0 AND first - 1 AND NOT @home.snowflake_internal_is_restoring()
			THEN @home.snowflake_internal_refuse('22003', concat('id ', id, ' holds no time, because it comes from a counter'),
				concat('To show such rows, use snowflake_timestamp_or_null(). To leave them out, add a lower bound, as in id >= ',
					first, '. The condition id < snowflake_min_id(...) takes every one of them, however recent.'))::bigint ELSE id END
		FROM @home.snowflake_internal_counters_end(l.tick, l.shard_bits + l.sequence_bits) first);

CREATE OR REPLACE FUNCTION @home.snowflake_internal_split(id bigint, l @home.snowflake_internal_fields,
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int)
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	ms bigint := l.epoch + least(greatest(id, 0) >> (l.shard_bits + l.sequence_bits), 9224318016000000 / l.tick) * l.tick;
BEGIN
	IF id >> (l.time_bits + l.shard_bits + l.sequence_bits) <> 0 THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = concat('id ', id, CASE WHEN id < 0 THEN ' is negative' ELSE ' is out of range for the layout' END),
			HINT = CASE WHEN id < 0 THEN 'No snowflake id is negative. To show such rows, use snowflake_timestamp_or_null(). '
				'To leave them out, add a lower bound on the id.' ELSE 'Pass the layout that the id was made with.' END;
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
-- that are out of range or a counter's, take the slow way.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_time(id bigint, l @home.snowflake_internal_fields) RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE
	RETURN CASE WHEN id >= @home.snowflake_internal_counters_end(l.tick, l.shard_bits + l.sequence_bits)
			AND id < @home.snowflake_internal_edge('2106-01-01Z'::timestamptz, l, 0)
		THEN to_timestamp(((id >> (l.shard_bits + l.sequence_bits)) + l.epoch / l.tick)::float8 / (1000 / l.tick))
		ELSE (@home.snowflake_internal_split(@home.snowflake_internal_dated(id, l), l)).created_at END;
CREATE OR REPLACE FUNCTION @home.snowflake_internal_time_or_null(id bigint, l @home.snowflake_internal_fields) RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE
	RETURN CASE WHEN id >= @home.snowflake_internal_counters_end(l.tick, l.shard_bits + l.sequence_bits)
		THEN @home.snowflake_internal_time(id, l) END;
CREATE OR REPLACE FUNCTION @home.snowflake_internal_field(id bigint, l @home.snowflake_internal_fields, of_shard boolean) RETURNS int
	IMMUTABLE PARALLEL SAFE
	RETURN CASE
		WHEN id >> (l.time_bits + l.shard_bits + l.sequence_bits) <> 0 THEN (@home.snowflake_internal_split(id, l)).shard
		WHEN of_shard THEN (id >> CASE WHEN l.sequence_first THEN 0 ELSE l.sequence_bits END) & ~(-1 << l.shard_bits)
		ELSE (id >> CASE WHEN l.sequence_first THEN l.shard_bits ELSE 0 END) & ~(-1 << l.sequence_bits) END;

CREATE OR REPLACE FUNCTION @home.snowflake_decode(id bigint, layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out(),
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int, OUT sequence int) IMMUTABLE PARALLEL SAFE
	RETURN (SELECT @home.snowflake_internal_split(CASE WHEN id >= @home.snowflake_internal_counters_end(l.tick, l.shard_bits + l.sequence_bits)
		THEN id ELSE @home.snowflake_internal_dated(id, l) END, l) FROM @home.snowflake_internal_parse(layout::text) l);
CREATE OR REPLACE FUNCTION @home.snowflake_timestamp(id bigint,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out()) RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_time(id, @home.snowflake_internal_parse(layout::text));
CREATE OR REPLACE FUNCTION @home.snowflake_timestamp_or_null(id bigint,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out()) RETURNS timestamptz
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_time_or_null(id, @home.snowflake_internal_parse(layout::text));
CREATE OR REPLACE FUNCTION @home.snowflake_shard(id bigint, layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out())
	RETURNS int IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_field(id, @home.snowflake_internal_parse(layout::text), true);
CREATE OR REPLACE FUNCTION @home.snowflake_sequence(id bigint, layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out())
	RETURNS int IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_field(id, @home.snowflake_internal_parse(layout::text), false);

CREATE OR REPLACE FUNCTION @home.snowflake_internal_join(ts timestamptz, shard int, sequence int, l @home.snowflake_internal_fields)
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
CREATE OR REPLACE FUNCTION @home.snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout @home.snowflake_layout DEFAULT @home.snowflake_internal_left_out()) RETURNS bigint
	IMMUTABLE PARALLEL SAFE
	RETURN @home.snowflake_internal_join(created_at, shard, sequence, @home.snowflake_internal_parse(layout::text));

