-- snowflake, portable edition 3.0: for servers that cannot load the extension.
--
-- Run this as any role that may create in the current schema.  Then run
-- SELECT snowflake_set_shard(7), with a number that no other database has.
-- The same role may run it again, and that is also how to upgrade.  The manual's
-- page docs/portable.md has the promise and the limits.
--
-- The script is one statement, so it does all of its work or none.  It has none
-- of the characters that drivers take for parameters, or that languages take
-- for escapes, so it can be pasted into a migration as it is.
--
-- Other roles may be able to create look-alikes in our schema, so that schema is never
-- on the search_path.  Its name is written @home, and is filled in at the end of the script.
-- Each call of one of our functions has arguments of exactly the declared types.
-- A function that a table or view may call resolves no name of ours at run time, unless
-- it runs with its owner's rights.  So callers need no right on the schema.
--
-- The script's parts are the files of sql/portable/.  Edit those, and join them with
--     cat sql/portable/[0-9]*.sql >sql/portable.sql
DO $portable$
DECLARE
	caller_path pg_catalog.text := pg_catalog.current_setting('search_path');
	home pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
	found_object record;
	script pg_catalog.text := $script$
DECLARE
	item record;
	body text;
	is_upgrade boolean := to_regtype('@home.snowflake_layout') IS NOT NULL AND to_regclass('@home.snowflake_last_id') IS NULL;
BEGIN
-- These objects hold state or cannot be replaced, so only the first run makes them.
IF to_regtype('@home.snowflake_layout') IS NULL THEN
	CREATE DOMAIN @home.snowflake_layout AS text;
END IF;
IF to_regclass('@home.snowflake_position') IS NULL THEN
	CREATE SEQUENCE @home.snowflake_position;
	CREATE SEQUENCE @home.snowflake_position_js53;
	CREATE SEQUENCE @home.snowflake_tick MAXVALUE 9223372036850581503;
	CREATE SEQUENCE @home.snowflake_tick_js53 MAXVALUE 9223372036850581503;
	CREATE SEQUENCE @home.snowflake_flush;
	CREATE DOMAIN @home.snowflake_internal_seal AS boolean;
	CREATE DOMAIN @home.snowflake_internal_writable AS oid;

	-- The epoch is in Unix ms, and the tick in ms.
	CREATE TYPE @home.snowflake_internal_fields AS (epoch bigint, tick int, time_bits int, shard_bits int, sequence_bits int,
		datacenter_bits int, sequence_first boolean);
	CREATE TYPE @home.snowflake_internal_column AS (col name, l @home.snowflake_internal_fields);

	-- snowflake_set_shard() replaces this function.
	CREATE FUNCTION @home.snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)
		IMMUTABLE PARALLEL SAFE RETURN ROW(NULL::int, NULL::text, NULL::text);
END IF;

-- Only the currval() of these two matters, which is a session's own and survives a rollback.
CREATE UNLOGGED SEQUENCE IF NOT EXISTS @home.snowflake_last_id CYCLE;
CREATE UNLOGGED SEQUENCE IF NOT EXISTS @home.snowflake_last_import MINVALUE 0;

-- Raises an error for a function that is written in SQL.  It is STABLE, so that the planner leaves it in its branch.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_refuse(condition text, message text, hint text) RETURNS text
	LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
	AS 'BEGIN RAISE USING ERRCODE = condition, MESSAGE = message, HINT = hint; END';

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

------------------------------------------------------------------------------
-- A layout that is left out
--
-- Plain SQL cannot see which column an id came from.  So a layout that is left
-- out is "standard", and is refused once snowflake_set_shard() has declared another.
------------------------------------------------------------------------------

-- A dump must restore whole, so nothing is refused under the two settings with which every
-- dump begins.  From PostgreSQL 17, CREATE INDEX puts its own search_path in place of the empty one.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_is_restoring() RETURNS boolean IMMUTABLE PARALLEL SAFE
	RETURN current_setting('check_function_bodies') = 'off' AND current_setting('search_path') IN ('', 'pg_catalog, pg_temp');

-- The statement that defines the default of each reader's layout.  The planner folds that
-- function for every query, so its body is a constant until a layout is declared.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_left_out_definition() RETURNS text STABLE
	RETURN (SELECT $$CREATE OR REPLACE FUNCTION @home.snowflake_internal_left_out() RETURNS text IMMUTABLE PARALLEL SAFE RETURN $$
		|| CASE WHEN layout IS NULL THEN '''standard''' ELSE concat(
			$$CASE WHEN @home.snowflake_internal_is_restoring() THEN 'standard' ELSE @home.snowflake_internal_refuse('22023', $$,
			quote_literal(concat('a snowflake function is called without a layout, but this database has layout "', layout, '"')), ', ',
			quote_literal(concat('Write the layout of the ids as the last argument, as in snowflake_min_id(now(), ',
				quote_literal(layout), ') or snowflake_timestamp(id, ''standard'').')), ') END') END
		FROM @home.snowflake_internal_settings());
EXECUTE @home.snowflake_internal_left_out_definition();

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

------------------------------------------------------------------------------
-- The shard
--
-- The shard is a constant in the function snowflake_internal_settings().  It is
-- thus part of the schema, where no sequence tool or data-only restore reaches.
-- Beside it is the "birthplace", which identifies the database that it was set in.
------------------------------------------------------------------------------

-- pg_upgrade and physical replication keep all of these values.  A copy of a template
-- has another database OID, and a Neon branch another timeline.  A restore may give
-- one object its old OID by chance, but not both of these two.  That is because it
-- creates types before sequences, while snowflake_set_shard() creates the seal last.
-- A file's path has the database's OID, and costs a new session less than pg_database.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_birthplace() RETURNS text STABLE
	RETURN concat_ws(' ', split_part(pg_relation_filepath('@home.snowflake_position'), '/', -2), '@home.snowflake_position'::regclass::oid,
		to_regtype('@home.snowflake_internal_seal')::oid, nullif(current_setting('neon.timeline_id', true), ''));

-- Says why snowflake_internal_shard() has no answer.  With its SET clause, a new session need not read it.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_refuse_shard(shard int, bits int) RETURNS int STABLE SET jit = off
	RETURN CASE WHEN shard IS NULL THEN @home.snowflake_internal_refuse('55000', 'this database has no snowflake shard',
			concat('Run SELECT ', '@home.snowflake_set_shard(N), where N is a number from 0 to 1023 that no other database has.'))
		WHEN shard >> bits <> 0 THEN @home.snowflake_internal_refuse('22003', concat('shard ', shard, ' is out of range for the layout'),
			concat('Run SELECT ', '@home.snowflake_set_shard(N), where N is from 0 to ', ~(-1 << bits), '.'))
		ELSE @home.snowflake_internal_refuse('55000', concat('this database is a copy of the one in which snowflake shard ', shard, ' was set'),
			concat('Run SELECT ', '@home.snowflake_set_shard(N), where N is a number that no other database has, or ', shard,
				' if this dump, template or branch replaces its source. For test databases, add on_copy => ''allow'' in the source.'))
		END::int;

-- The first function gives the shard unchecked, and is cheap to fold.  The second gives it for a layout
-- with so many shard bits, or refuses.  A session never moves to another database, so the
-- generator's plans may keep the answers.  snowflake_set_shard() invalidates those plans.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_own_shard() RETURNS int IMMUTABLE RETURN (@home.snowflake_internal_settings()).shard;
CREATE OR REPLACE FUNCTION @home.snowflake_internal_shard(bits int) RETURNS int IMMUTABLE
	RETURN CASE WHEN @home.snowflake_internal_own_shard() >> bits = 0
			AND ((@home.snowflake_internal_settings()).birthplace = @home.snowflake_internal_birthplace()) IS NOT FALSE
		THEN @home.snowflake_internal_own_shard() ELSE @home.snowflake_internal_refuse_shard(@home.snowflake_internal_own_shard(), bits) END;

-- Rights on our functions and sequences are not enough, since GRANT ON ALL hands those out.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_check_owner(action text) RETURNS regrole
	LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	owner regrole := (SELECT relowner FROM pg_class WHERE oid = '@home.snowflake_position'::regclass);
BEGIN
	IF NOT pg_has_role(owner, 'USAGE') THEN
		RAISE insufficient_privilege USING MESSAGE = concat('permission denied to ', action),
			HINT = concat('Run this as role ', owner, ', which owns the snowflake functions.');
	END IF;
	RETURN owner;
END
$$;

-- The statements that undo what default privileges, or a restore, did to our objects.  Only the owner
-- may change the state, but any role may read the sequences, so that its pg_dump and lastval() work.  An
-- internal function that changes something is the owner's alone, unless snowflake_id_at() calls it
-- with its caller's rights.  The rest are open to all, so that a grant on a public one is enough.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_grants() RETURNS text VOLATILE
	RETURN (WITH objects (name, owner, acl, is_open, privilege) AS (
			SELECT oid::regclass::text, relowner, relacl, true, 'SELECT' FROM pg_class WHERE relnamespace = to_regnamespace('@home')
				AND relname ~ '^snowflake_((position|tick)(|_js53)|flush|last_id|last_import|imported)$'
			UNION ALL
			SELECT concat('FUNCTION ', oid::regprocedure), proowner, coalesce(proacl, acldefault('f', proowner)),
				provolatile <> 'v' OR proname ~ '_(id_at|reserve|await)$', 'EXECUTE' FROM pg_proc
			WHERE pronamespace = to_regnamespace('@home') AND starts_with(proname, 'snowflake_internal_'))
		SELECT coalesce(string_agg(command, '; '), '') FROM objects, LATERAL (
			SELECT concat('REVOKE ', privilege_type, ' ON ', name, ' FROM ',
				CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ' CASCADE')
			FROM aclexplode(acl) WHERE grantee <> owner AND grantor = owner AND NOT (is_open AND privilege_type = privilege)
			UNION ALL
			SELECT concat('GRANT ', privilege, ' ON ', name, ' TO PUBLIC')
			WHERE is_open AND NOT EXISTS (SELECT FROM aclexplode(acl) WHERE grantee = 0 AND privilege_type = privilege)) commands (command)
		WHERE owner = (SELECT relowner FROM pg_class WHERE oid = '@home.snowflake_position'::regclass));

-- The objects that spell out a layout, as a constant or through a function.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_spellers() RETURNS TABLE (classid oid, objid oid) STABLE
BEGIN ATOMIC
	SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = '@home.snowflake_layout'::regtype
	UNION ALL
	SELECT classid, objid FROM pg_depend JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND refobjid = p.oid
	WHERE prorettype = '@home.snowflake_layout'::regtype;
END;

-- A NULL layout keeps the one that was declared before, and 'standard' withdraws it.
CREATE OR REPLACE FUNCTION @home.snowflake_set_shard(shard int, layout @home.snowflake_layout DEFAULT NULL, on_copy text DEFAULT 'refuse')
	RETURNS void LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	owner regrole := @home.snowflake_internal_check_owner('set the snowflake shard');
	old_shard int;
	old_layout text;
	declared text;
	l @home.snowflake_internal_fields;
	most int;
	counter regclass;
	ticks regclass;
	command text;

	-- A table would be unusable if a call in its index, generated column, constraint or partition key were refused.
	stored_calls text := (SELECT string_agg(DISTINCT pg_describe_object(classid, objid, 0), ', ')
		FROM pg_depend JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND refobjid = p.oid
		WHERE pronamespace = '@home'::regnamespace AND strpos(pg_get_expr(proargdefaults, 0), 'snowflake_internal_left_out') > 0
			AND classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass)
			AND (classid, objid) NOT IN (SELECT * FROM @home.snowflake_internal_spellers())
			AND (pg_identify_object(classid, objid, 0)).identity !~ '(^| )pg_temp[_0-9]*[.]');
BEGIN
	-- This locks the seal, and so waits for any other call to commit.  The settings are read only afterwards.
	COMMENT ON DOMAIN @home.snowflake_internal_seal IS NULL;
	SELECT s.shard, s.layout INTO old_shard, old_layout FROM @home.snowflake_internal_settings() s;
	declared := coalesce(layout, old_layout, 'standard');
	l := @home.snowflake_internal_parse(declared);
	most := CASE WHEN (l.shard_bits, l.sequence_bits) = (5, 7) THEN 31 ELSE 1023 END;
	declared := CASE WHEN l <> @home.snowflake_internal_parse('standard') THEN declared END;
	IF (shard BETWEEN 0 AND most) IS NOT TRUE THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('shard ', coalesce(shard::text, 'NULL'), ' is out of range'),
			HINT = concat('Use a number from 0 to ', most, ' that no other database has.');
	ELSIF (on_copy IN ('refuse', 'allow')) IS NOT TRUE THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('invalid value for on_copy: ', quote_nullable(on_copy)),
			HINT = 'Use ''refuse'', or ''allow'' where the ids of copies never meet, as in test databases.';
	ELSIF declared IS NOT NULL AND old_layout IS NULL AND stored_calls IS NOT NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = concat('cannot declare layout "', declared, '" while stored expressions leave out their layout'),
			DETAIL = concat('These would stop working: ', stored_calls, '.'),
			HINT = 'Create them again with the layout written out, as in snowflake_timestamp(id, ''standard'').';
	END IF;

	-- A seal that is still right stays.  A session that saw a new one beside the old settings would refuse as in a copy.
	IF (@home.snowflake_internal_settings()).birthplace IS DISTINCT FROM @home.snowflake_internal_birthplace() THEN
		DROP DOMAIN @home.snowflake_internal_seal;
		CREATE DOMAIN @home.snowflake_internal_seal AS boolean;
		EXECUTE concat('ALTER DOMAIN ', '@home.snowflake_internal_seal OWNER TO ', owner);
	END IF;
	EXECUTE concat('CREATE OR REPLACE FUNCTION ', '@home.snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)',
		' IMMUTABLE PARALLEL SAFE RETURN ROW(', shard, ', ', quote_nullable(declared), '::text, ',
		quote_nullable(CASE on_copy WHEN 'refuse' THEN @home.snowflake_internal_birthplace() END), '::text)');
	EXECUTE @home.snowflake_internal_left_out_definition();
	EXECUTE @home.snowflake_internal_grants();

	-- ALTER SEQUENCE waits for the transactions that have drawn, holds off new ones, and lets a
	-- rollback undo the setval() calls.  Those end the newest tick, so that ids ascend, and
	-- stamp it with the new shard, or the generator would take it for the work of a tool.
	-- Every transaction locks snowflake_position before the other three, so this cannot deadlock.
	FOR counter, ticks IN SELECT '@home.snowflake_position' || suffix, '@home.snowflake_tick' || suffix
		FROM unnest('{"", _js53}'::text[]) suffix WHERE shard IS DISTINCT FROM old_shard
	LOOP
		EXECUTE concat('ALTER SEQUENCE ', counter, ' NO CYCLE; ALTER SEQUENCE ', ticks, ' NO CYCLE');
		PERFORM @home.snowflake_internal_close_tick(counter, pg_sequence_last_value(counter) >> 22);
		PERFORM setval(ticks, pg_sequence_last_value(ticks) + (shard - old_shard) * 4096)
		WHERE pg_sequence_last_value(ticks) & 4194303 = old_shard * 4096;
	END LOOP;

	-- Altering a function makes every session drop the plans in which it was folded.
	FOR command IN SELECT concat('ALTER FUNCTION ', oid::regprocedure, ' COST ', procost) FROM pg_proc
		WHERE pronamespace = '@home'::regnamespace AND proowner = owner AND prokind = 'f' AND starts_with(proname, 'snowflake_')
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;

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

------------------------------------------------------------------------------
-- Ids for a given time
--
-- snowflake_id_at() records each id that it hands out, in the table
-- snowflake_imported.  The first call creates that table, so that a database
-- without imports has none for ORMs and publications to find.
------------------------------------------------------------------------------

-- The columns whose default is a call of a generator, each with its layout or with NULL if that is no
-- constant.  The table's owner may have written any function in the call, so its body is read and not run.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_columns(tbl regclass) RETURNS TABLE (col name, layout text)
	STABLE SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
	SELECT attname, CASE WHEN bare ~ '^(shard => [^'',]*|)$' THEN 'standard'
		ELSE (regexp_match(bare, '^(shard => [^'',]*, |)(layout => |)''([^'']*)''(, [^'']*|)$'))[3] END
	FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
		JOIN pg_proc p ON starts_with(adbin::text, '{FUNCEXPR ') AND split_part(adbin::text, ' ', 3) = p.oid::text
		LEFT JOIN LATERAL (SELECT f.oid::regprocedure::text AS call, regexp_replace(coalesce(pg_get_function_sqlbody(f.oid), f.prosrc),
				'^[^!-~]*(return|select)[^!-~]+|[^!-9<-~]+$', '', 'gi') AS result
			FROM pg_depend JOIN pg_proc f ON f.oid = refobjid AND refclassid = 'pg_proc'::regclass
			WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid AND f.pronargs = 0 LIMIT 1) inner_function ON true,
		replace(substr(pg_get_expr(adbin, adrelid), length(p.pronamespace::regnamespace || '.' || p.proname) + 1),
			coalesce(call, ''), coalesce(result, '')) written,
		regexp_replace(replace(written, '@home.snowflake_layout'::regtype::text, 'text'), '[()]|::(text|snowflake_layout)', '', 'g') bare
	WHERE adrelid = tbl AND p.proname IN ('snowflake_nextval', 'snowflake_next_id') AND p.pronamespace = '@home'::regnamespace;
END;

-- Returns the column to fill, and its layout.  As in the extension, a column also has the
-- layout of its parent table's column, or of one that it refers to.  The planner folds a
-- call with a constant table, and plans again if that table changes.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_target(tbl regclass, named name) RETURNS @home.snowflake_internal_column
	LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	col name := named;
	layouts text[];
BEGIN
	IF tbl IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table must not be null', HINT = 'Name the table that the id is for.';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = concat(tbl, ' is not a table'), HINT = 'Name the table that the id is for.';
	ELSIF NOT has_table_privilege(tbl, 'INSERT, UPDATE') THEN
		RAISE insufficient_privilege USING MESSAGE = concat('permission denied for table ', tbl),
			HINT = 'An id for a given time needs INSERT or UPDATE on the table, and SELECT on the column.';
	ELSIF col IS NULL THEN
		col := (SELECT min(g.col) FROM @home.snowflake_internal_columns(tbl) g HAVING count(*) = 1);
		IF col IS NULL THEN
			RAISE invalid_parameter_value USING
				MESSAGE = concat('table ', tbl, ' does not have exactly one column that generates ids'),
				HINT = 'Give the column the default snowflake_nextval(), or name it in the third argument.';
		END IF;
	ELSIF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped) THEN
		RAISE undefined_column USING MESSAGE = concat('column "', col, '" of table ', tbl, ' does not exist'),
			HINT = 'Leave out the column for the one that generates ids.';
	END IF;

	WITH RECURSIVE source (rel, name) AS (
		SELECT tbl, col COLLATE "C"
		UNION
		SELECT next.* FROM source s, LATERAL (
			SELECT inhparent::regclass, s.name FROM pg_inherits WHERE inhrelid = s.rel
			UNION ALL
			SELECT confrelid, theirs.attname FROM pg_constraint
				JOIN pg_attribute ours ON ours.attrelid = conrelid AND ours.attname = s.name
				JOIN pg_attribute theirs ON theirs.attrelid = confrelid AND theirs.attnum = confkey[array_position(conkey, ours.attnum)]
			WHERE conrelid = s.rel) next
		WHERE NOT EXISTS (SELECT FROM @home.snowflake_internal_columns(s.rel) g WHERE g.col = s.name))
	SELECT array_agg(g.layout) INTO layouts FROM source s, @home.snowflake_internal_columns(s.rel) g WHERE g.col = s.name;
	IF layouts IS NULL OR array_position(layouts, NULL) IS NOT NULL
		OR (SELECT count(DISTINCT @home.snowflake_internal_epoch(layout)) FROM unnest(layouts) layout) > 1
	THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('column "', col, '" of table ', tbl, ' has no snowflake layout'),
			HINT = 'Give the column a default such as snowflake_nextval(), with a constant for any layout.';
	END IF;
	RETURN ROW(col, @home.snowflake_internal_parse(layouts[1]));
END
$$;

-- From this time on, the generator may have issued ids that no snapshot shows yet.  A prepared
-- transaction that has outlived a restart may have drawn at any time.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_recent() RETURNS timestamptz STABLE
	RETURN CASE WHEN EXISTS (SELECT FROM pg_prepared_xact() WHERE prepared < pg_postmaster_start_time()) THEN '-infinity'
		ELSE least(pg_postmaster_start_time(), now() - interval '1 day') END;

-- Records and returns an id for the tick that starts with id "asked", from "lowest" up,
-- that was not handed out for this table before.  Imports into one table take turns, a
-- transaction at a time.  This runs with its owner's rights, and never reads that table.
-- In a recent tick it uses only the upper half, which the generator of js53 alone can reach.
--
-- ROLLBACK TO undoes our records, but the caller may still hold their ids.  So the currval() of
-- snowflake_last_import has the low bits of the xid, a count of the calls, and the highest sequence
-- number that they gave.  A setting has a copy, which a rollback makes differ.  The rest of the
-- transaction then stays above that sequence number, in every tick.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_reserve(target @home.snowflake_internal_writable,
	asked bigint, lowest bigint, epoch bigint, js53 boolean, OUT result bigint)
	LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER
	SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off SET client_min_messages = warning
AS $$
DECLARE
	bits int := CASE WHEN js53 THEN 7 ELSE 12 END;
	shift int := CASE WHEN js53 THEN 12 ELSE 22 END;
	shard int := @home.snowflake_internal_shard(shift - bits);
	counter regclass := concat('@home.snowflake_position', CASE WHEN js53 THEN '_js53' END);
	root oid := coalesce(pg_partition_root(target::oid), target::oid);
	recent numeric := extract(epoch FROM @home.snowflake_internal_recent()) * 1000 - epoch;
	calls bigint := (pg_current_xact_id()::text::bigint & 524287) << 44;
	copy bigint[] := coalesce(nullif(current_setting('snowflake_portable.imports', true), '')::bigint[], ARRAY[calls, 0]);
	least_sequence bigint := copy[2];
	first bigint;
	taken bigint;
	tick bigint;
BEGIN
	BEGIN
		calls := CASE currval('@home.snowflake_last_import') >> 44 WHEN calls >> 44 THEN currval('@home.snowflake_last_import') ELSE calls END;
	EXCEPTION WHEN object_not_in_prerequisite_state THEN
		NULL;
	END;
	IF calls <> copy[1] THEN
		least_sequence := (calls & 4095) + 1;
	END IF;
	IF least_sequence >> bits <> 0 THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'too many imported ids were rolled back in this transaction',
			HINT = 'Commit, and go on with the import in a new transaction.';
	END IF;

	-- Row security without a policy hides the rows from every role but the owner, whatever is granted.
	IF to_regclass('@home.snowflake_imported') IS NULL THEN
		PERFORM pg_advisory_xact_lock('pg_attribute'::regclass::int, 0);
		CREATE TABLE IF NOT EXISTS @home.snowflake_imported (tbl oid, asked bigint, id bigint,
			PRIMARY KEY (tbl, id), UNIQUE (tbl, asked, id));
		ALTER TABLE @home.snowflake_imported ENABLE ROW LEVEL SECURITY;
		EXECUTE @home.snowflake_internal_grants();
	END IF;

	-- Another role's table of that name could have a trigger.  The lock keeps the table from being swapped.
	LOCK @home.snowflake_imported IN ROW EXCLUSIVE MODE;
	IF NOT EXISTS (SELECT FROM pg_class
		WHERE oid = to_regclass('@home.snowflake_imported') AND pg_get_userbyid(relowner) = current_user)
	THEN
		RAISE insufficient_privilege USING MESSAGE = concat('@home.snowflake_imported does not belong to role ', current_user),
			HINT = 'Drop that table. The next import creates it anew.';
	END IF;
	PERFORM pg_advisory_xact_lock('pg_attribute'::regclass::int, root::int);

	result := greatest(lowest, (SELECT max(i.id) + 1 FROM @home.snowflake_imported i WHERE i.tbl = root AND i.asked = $2));
	LOOP
		first := (result >> shift << shift) | (shard << bits);
		IF result >= first + (1 << bits) THEN
			first := first + (1 << shift);
		END IF;
		result := greatest(result, first + least_sequence, first + CASE WHEN first >> shift >= recent THEN 1 << (bits - 1) ELSE 0 END
			+ CASE WHEN first >> shift = asked >> shift THEN @home.snowflake_internal_scatter(asked, bits, 0::bigint) ELSE 0 END);
		taken := (SELECT max(i.id) FROM @home.snowflake_imported i
			WHERE i.tbl = root AND i.id BETWEEN result AND first + (1 << bits) - 1);
		EXIT WHEN taken IS NULL;
		result := taken + 1;
	END LOOP;

	-- Under an old snapshot, this raises a serialization failure where another import took the id.
	INSERT INTO @home.snowflake_imported VALUES (root, asked, result) ON CONFLICT DO NOTHING;
	calls := setval('@home.snowflake_last_import', (((calls >> 12) + 1) << 12) | greatest(calls & 4095, result - first));
	PERFORM set_config('snowflake_portable.imports', ARRAY[calls, least_sequence]::text, true);

	-- The position is read with a SELECT, so that the horizon need not wait for an import of old rows.
	tick := (result >> shift) + epoch - 1735689600000;
	IF tick >= (CASE WHEN js53 THEN (SELECT last_value FROM @home.snowflake_position_js53)
		ELSE (SELECT last_value FROM @home.snowflake_position) END) >> 22
	THEN
		PERFORM @home.snowflake_internal_wait(tick * 4194304, counter, concat('@home.snowflake_tick', CASE WHEN js53 THEN '_js53' END)::regclass);
		PERFORM @home.snowflake_internal_close_tick(counter, tick);
	END IF;
	result := @home.snowflake_internal_issue(result);
END
$$;

-- Reserves ids until it has one that the table does not hold.  Row security would hide
-- some of those, so a role that is subject to it is refused.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_id_at(ts timestamptz, tbl regclass, target @home.snowflake_internal_column)
	RETURNS bigint LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
	l @home.snowflake_internal_fields := target.l;
	asked bigint := @home.snowflake_internal_join(ts, 0, 0, l);
	id bigint;
	held bigint := asked - 1;
	id_time timestamptz;
	settled timestamptz := to_timestamp(nullif(current_setting('snowflake_portable.settled', true), '')::float8);
BEGIN
	IF ts > clock_timestamp() THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('time ', ts, ' is in the future'),
			HINT = 'Give a time that has passed. For the present, use snowflake_nextval().';
	ELSIF asked < @home.snowflake_internal_counters_end(l.tick, l.shard_bits + l.sequence_bits) THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('time ', ts, ' is too close to the epoch'),
			DETAIL = 'So small an id would read as one from a counter.',
			HINT = 'Use a layout whose epoch is at least an hour before the oldest row.';
	END IF;
	WHILE held IS NOT NULL LOOP
		id := @home.snowflake_internal_reserve(tbl::oid::@home.snowflake_internal_writable, asked, held + 1, l.epoch, l.sequence_bits = 7);

		-- An open transaction may have drawn this js53 id.  Wait, so that the table shows it.  That
		-- transaction may have begun after the id's time, by 32 ms and by any step back of the clock.
		id_time := @home.snowflake_internal_time(id, l) + '10 s';
		IF l.sequence_bits = 7 AND id_time >= greatest(@home.snowflake_internal_recent(), settled) THEN
			settled := CASE WHEN current_setting('transaction_isolation') NOT IN ('repeatable read', 'serializable')
				THEN @home.snowflake_internal_await('@home.snowflake_position_js53'::regclass, id_time, interval '5 s') END;
			IF settled IS NULL THEN
				RAISE object_not_in_prerequisite_state USING
					MESSAGE = concat('another transaction may hold an id for time ', ts, ' that this one cannot see'),
					HINT = 'Import under READ COMMITTED, once the transactions that have drawn js53 ids have ended.';
			END IF;
			PERFORM set_config('snowflake_portable.settled', extract(epoch FROM settled)::text, true);
		END IF;
		EXECUTE concat('SELECT max(id) FROM (SELECT ', quote_ident(target.col), ' FROM ', tbl,
			') t (id) WHERE id BETWEEN $1 AND $2 HAVING min(id) = $1') INTO held USING id, id | ((1 << l.sequence_bits) - 1);
	END LOOP;
	RETURN id;
END
$$;
CREATE OR REPLACE FUNCTION @home.snowflake_id_at(ts timestamptz, tbl regclass, col name DEFAULT NULL) RETURNS bigint
	VOLATILE RETURN @home.snowflake_internal_id_at(ts, tbl, @home.snowflake_internal_target(tbl, col));

-- A cast to this domain runs with the caller's rights, so it proves them to snowflake_internal_reserve().
ALTER DOMAIN @home.snowflake_internal_writable DROP CONSTRAINT IF EXISTS snowflake_internal_writable_check;
ALTER DOMAIN @home.snowflake_internal_writable ADD CHECK (has_table_privilege(VALUE, 'INSERT, UPDATE')
	AND has_function_privilege('@home.snowflake_id_at(timestamptz, regclass, name)'::regprocedure, 'EXECUTE'));

------------------------------------------------------------------------------
-- Ids as short text
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION @home.snowflake_internal_trim(value text) RETURNS text IMMUTABLE PARALLEL SAFE
	RETURN btrim(value, ' ' || chr(9) || chr(10) || chr(11) || chr(12) || chr(13));

CREATE OR REPLACE FUNCTION @home.snowflake_internal_digits(encoding text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
	RETURN CASE lower(@home.snowflake_internal_trim(encoding) COLLATE "C")
		WHEN 'base62' THEN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'
		WHEN 'base32' THEN '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
		WHEN 'shortcode' THEN 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_'
		ELSE @home.snowflake_internal_refuse('22023', concat('unknown id encoding "', left(encoding, 60), '"'),
			'Use base62, base32 (Crockford''s) or shortcode (Instagram''s).') END;

CREATE OR REPLACE FUNCTION @home.snowflake_internal_write(id bigint, digits text) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	base int := length(digits);
	rest bigint := id;
	result text := '';
BEGIN
	IF id < 0 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('cannot encode negative id ', id),
			HINT = 'Snowflake ids are never negative: check where this one came from.';
	END IF;
	LOOP
		result := substr(digits, mod(rest, base)::int + 1, 1) || result;
		rest := rest / base;
		EXIT WHEN rest = 0;
	END LOOP;
	RETURN CASE base WHEN 32 THEN lpad(result, 13, '0') ELSE result END;
END
$$;

-- Crockford's base32 is read in any case, with hyphens, and with letters that look like 0 and 1.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_read(value text, digits text) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	base int := length(digits);
	numeral text COLLATE "C" := value;
	id numeric := 0;
BEGIN
	IF base = 32 THEN
		numeral := translate(upper(numeral), 'OIL-', '011');
	END IF;
	IF numeral = '' OR ltrim(numeral, digits) <> '' THEN
		RAISE invalid_text_representation USING MESSAGE = concat('invalid encoded id: "', left(value, 60), '"'),
			HINT = concat('Use only the digits ', digits, ', or name the encoding that the text was written in.');
	END IF;

	-- Fourteen digits are too many in any of these bases.
	numeral := left(ltrim(numeral, left(digits, 1)), 14);
	FOR i IN 1..length(numeral) LOOP
		id := id * base + strpos(digits COLLATE "C", substr(numeral, i, 1)) - 1;
	END LOOP;
	IF id > 9223372036854775807 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('text "', left(value, 60), '" is out of range for an id'),
			HINT = 'Pass the id''s text alone, with the encoding that it was written in.';
	END IF;
	RETURN id::bigint;
END
$$;

CREATE OR REPLACE FUNCTION @home.snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	IMMUTABLE STRICT PARALLEL SAFE RETURN @home.snowflake_internal_write(id, @home.snowflake_internal_digits(encoding));
CREATE OR REPLACE FUNCTION @home.snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN @home.snowflake_internal_read(@home.snowflake_internal_trim("text"), @home.snowflake_internal_digits(encoding));

------------------------------------------------------------------------------
-- Ids for public view
--
-- This is the Feistel network of docs/public-ids.md.  The server has SHA-256 but
-- no HMAC without pgcrypto, so the two padded keys of RFC 2104 are made here.
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION @home.snowflake_internal_permute(value bigint, key bytea, backward boolean) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	block bit(512) := ('x' || encode(CASE WHEN length(key) > 64 THEN sha256(key) ELSE key END, 'hex'))::bit(512);
	inner_key bytea := substr(varbit_send(block # ('x' || repeat('36', 64))::bit(512)), 5);
	outer_key bytea := substr(varbit_send(block # ('x' || repeat('5c', 64))::bit(512)), 5);
	high bigint := value >> 32;
	low bigint := value & 4294967295;
	round bigint;
	hash bigint;
BEGIN
	IF length(key) < 16 THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('masking key has ', length(key), ' bytes, and needs at least 16'),
			HINT = 'Use 32 random bytes.';
	ELSIF value < 0 THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = concat('cannot ', CASE WHEN backward THEN 'un' END, 'mask negative value ', value),
			HINT = 'Ids and masked ids are never negative: check where this one came from.';
	END IF;

	FOR i IN 0..9 LOOP
		round := CASE WHEN backward THEN 9 - i ELSE i END;
		hash := ('x' || encode(substr(sha256(outer_key || sha256(inner_key
			|| substr(int8send((round << 32) | CASE round & 1 WHEN 0 THEN low ELSE high END), 4))), 1, 4), 'hex'))::bit(32)::bigint;
		IF round & 1 = 0 THEN
			high := high # (hash & 2147483647);
		ELSE
			low := low # hash;
		END IF;
	END LOOP;
	RETURN (high << 32) | low;
END
$$;

CREATE OR REPLACE FUNCTION @home.snowflake_mask(id bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_permute(id, key, false);
CREATE OR REPLACE FUNCTION @home.snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_permute(masked, key, true);

------------------------------------------------------------------------------
-- Upgrading
--
-- The public functions have been replaced in place, so whatever uses them is kept.
-- An error here undoes the whole script.
------------------------------------------------------------------------------

IF to_regclass('@home.snowflake_lift') IS NOT NULL THEN
	DECLARE
		shard int;
		declared text;
		readable boolean;
	BEGIN
		-- Each draw of 1.1 reads this sequence first.  So this waits for the transactions that
		-- have drawn, and holds off new ones.
		ALTER SEQUENCE @home.snowflake_own_shard NO CYCLE;
		shard := pg_sequence_last_value('@home.snowflake_own_shard');

		-- 1.1 read more spellings of a layout.  Try each string in the objects that may hold one.
		FOR item IN
			SELECT DISTINCT pg_describe_object(classid, objid, 0) AS object, piece, strpos(definition, 'snowflake_next') > 0
				OR objid IN (SELECT oid FROM pg_proc WHERE prorettype = '@home.snowflake_layout'::regtype) AS generates
			FROM (SELECT * FROM @home.snowflake_internal_spellers()
					UNION SELECT 'pg_proc'::regclass, oid FROM pg_proc WHERE strpos(prosrc, 'snowflake_') > 0) s,
				concat(pg_get_indexdef(objid), pg_get_partkeydef(objid), pg_get_constraintdef(objid), pg_get_ruledef(objid),
					pg_get_triggerdef(objid), (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE oid = objid),
					(SELECT concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)) FROM pg_policy WHERE oid = objid),
					(SELECT concat(prosrc, pg_get_function_sqlbody(oid)) FROM pg_proc WHERE oid = objid AND proname !~ '^snowflake_')) definition,
				string_to_table(definition, '''') piece
			ORDER BY object, piece
		LOOP
			readable := false;
			BEGIN
				readable := @home.snowflake_internal_layout(item.piece, false) IS NOT NULL;
				IF @home.snowflake_internal_parse(item.piece) <> @home.snowflake_internal_parse('standard') AND item.generates THEN
					declared := coalesce(declared, item.piece);
				END IF;
			EXCEPTION WHEN invalid_text_representation OR feature_not_supported THEN
				IF readable THEN
					RAISE invalid_text_representation USING
						MESSAGE = concat('cannot upgrade while ', item.object, ' spells a layout as "', item.piece, '"'),
						HINT = 'Write it as a preset, an epoch or both, or with every key as docs/portable.md shows. '
							'Then run this script again.';
				END IF;
			END;
		END LOOP;

		-- An application may also draw js53 ids that no default asks for.
		IF declared IS NULL AND shard < 32 AND pg_sequence_last_value('@home.snowflake_counter_js53') IS NOT NULL THEN
			declared := 'js53';
		END IF;
		PERFORM @home.snowflake_set_shard(shard, declared::@home.snowflake_layout, 'refuse') WHERE shard IS NOT NULL;

		-- The position of 1.1 was the sum of a counter and a lift, in Unix ms above the sequence bits.
		PERFORM @home.snowflake_internal_close_tick(('@home.snowflake_position' || suffix)::regclass,
			(coalesce(pg_sequence_last_value('@home.snowflake_counter' || suffix), 0)
				+ pg_sequence_last_value('@home.snowflake_lift' || suffix) >> bits) - 1735689600000)
		FROM (VALUES ('', 12), ('_js53', 7)) v (suffix, bits);
	END;

	-- snowflake_internal_decode and snowflake_internal_bound stay.  An open session has them
	-- inlined in its copy of each index expression and partition key, and nothing resets that.
	DROP FUNCTION @home.snowflake_set_shard(int), @home.snowflake_internal_draw(bigint, boolean, int), @home.snowflake_internal_clock,
		@home.snowflake_internal_issue(bigint, bigint, bigint, boolean, int, bigint, int), @home.snowflake_internal_admit,
		@home.snowflake_internal_raise, @home.snowflake_internal_layout;
	DROP SEQUENCE @home.snowflake_own_shard, @home.snowflake_counter, @home.snowflake_lift,
		@home.snowflake_counter_js53, @home.snowflake_lift_js53;
ELSIF to_regproc('@home.snowflake_internal_sole_layout') IS NOT NULL THEN
	-- The position of 2.0 had no shard, so its newest tick must end.  A draw that is held off
	-- here fails afterwards, since its old text calls a function that is dropped below.
	--
	-- 2.0 takes its two positions in any order, so locking both would deadlock, and js53 needs
	-- no lock.  Its old and new positions are the same for shard 0, and otherwise lie thousands
	-- apart.  So each text takes a position of the other for a gap, and opens a later tick.
	ALTER SEQUENCE @home.snowflake_position NO CYCLE;
	PERFORM @home.snowflake_internal_close_tick(counter, pg_sequence_last_value(counter) >> 22)
	FROM unnest(ARRAY['@home.snowflake_position', '@home.snowflake_position_js53']::regclass[]) counter;

	-- These are the functions of 2.0 that were not replaced.
	EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
		WHERE pronamespace = '@home'::regnamespace AND pg_get_userbyid(proowner) = current_user
			AND (concat(proname, '/', pronargs) ~ '^snowflake_internal_(is_timely/3|settle/8)$'
				OR proname ~ '^snowflake_internal_(home|fits|scattered|(check_|)generable|readers|stored_calls|other_columns|sole_layout|check_shard|close'
					'|set_shard|wrote_wal|durable|stamped|first_id|is|has_js53|memo|recall|memorize|layout_argument|generating|has_unseen)$'));
	ALTER TYPE @home.snowflake_internal_column DROP ATTRIBUTE is_unique;
	ALTER TABLE IF EXISTS @home.snowflake_imported ENABLE ROW LEVEL SECURITY;
END IF;

-- A layout that is left out is now standard unless another is declared, whatever the columns have.
FOR item IN SELECT t.oid::regclass AS tbl, c.* FROM pg_class t, @home.snowflake_internal_columns(t.oid::regclass) c
	WHERE is_upgrade AND (@home.snowflake_internal_settings()).layout IS NULL AND relpersistence <> 't' AND relkind IN ('r', 'p', 'f')
		AND @home.snowflake_internal_parse(c.layout) IS DISTINCT FROM @home.snowflake_internal_parse('standard')
LOOP
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = concat('cannot upgrade while column "', item.col, '" of table ', item.tbl, ' has a layout that is not declared'),
		HINT = concat('Run SELECT snowflake_set_shard(N, ', quote_literal(coalesce(item.layout, 'twitter')),
			') with this database''s shard, or on release 1.1 snowflake_set_shard(N). Then run this script again.');
END LOOP;

EXECUTE @home.snowflake_internal_grants();
END
$script$;

------------------------------------------------------------------------------
-- Running the text above
------------------------------------------------------------------------------
BEGIN
PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF home IS NULL OR strpos(home, '@') > 0 THEN
	RAISE invalid_schema_name USING MESSAGE = concat('cannot create snowflake functions with search_path "', caller_path, '"'),
		HINT = 'Set search_path to the schema for these functions. It must exist, and have no at sign in its name.';
END IF;

-- Two copies of an application may migrate at the same time.
PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, home::regnamespace::int);

FOR found_object IN SELECT typnamespace::regnamespace AS schema, typtype FROM pg_type WHERE typname = 'snowflake_layout' LOOP
	IF found_object.schema = home::regnamespace AND found_object.typtype <> 'd' THEN
		RAISE duplicate_object USING MESSAGE = concat('schema ', home, ' has the snowflake extension'),
			HINT = 'Use the extension, or run this script in another schema and with another shard.';
	ELSIF to_regtype(home || '.snowflake_layout') IS NULL THEN
		RAISE WARNING USING MESSAGE = concat('schema ', found_object.schema, ' has snowflake functions too'),
			HINT = 'The two count separately, so give them different shards, or use only one.';
	END IF;
END LOOP;

-- Whoever owns an object with one of our names could make it run code for our callers.
FOR found_object IN SELECT name, owner::regrole FROM (SELECT proname, pronamespace, proowner FROM pg_proc
		UNION ALL SELECT typname, typnamespace, typowner FROM pg_type
		UNION ALL SELECT relname, relnamespace, relowner FROM pg_class) objects (name, schema, owner)
	WHERE schema = home::regnamespace AND pg_get_userbyid(owner) <> current_user
		AND name IN (SELECT (regexp_matches(script, 'snowflake_[a-z0-9_]+', 'g'))[1])
LOOP
	RAISE insufficient_privilege USING MESSAGE = concat(home, '.', found_object.name, ' belongs to role ', found_object.owner),
		HINT = concat('If that role installed snowflake, run SET ROLE ', found_object.owner,
			' and then this script. Otherwise drop the object, or use another schema.');
END LOOP;

-- The schema's name may hold quotes of either kind.  The text runs as a function, since an
-- error in a DO block would print all of it.
script := replace(script, repeat('$', 2), concat('$q', md5(home), '$'));
script := replace(replace(script, '''@home', left(quote_literal(home), -1)), '@home', home);
EXECUTE concat('CREATE FUNCTION ', home, '.snowflake_internal_install() RETURNS void LANGUAGE plpgsql',
	' SET client_min_messages = warning AS ', quote_literal(script));
EXECUTE concat('SELECT ', home, '.snowflake_internal_install(); DROP FUNCTION ', home, '.snowflake_internal_install()');
PERFORM set_config('search_path', caller_path, true);
END
$portable$;
