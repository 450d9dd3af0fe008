-- snowflake, portable edition 2.0: for servers that cannot load the extension.
--
-- Run this as any role that may create in the current schema.  Then run
-- SELECT snowflake_set_shard(7), with a number that no other database has.
-- It is safe to run again, and that is also how to upgrade.  The manual's page
-- docs/portable.md has the promise and the limits.
--
-- The script is one statement, so it does all of its work or none.  It has none
-- of the characters that drivers take for parameters, or that languages take
-- for escapes, so it can be pasted into a migration as it is.
--
-- A function that a table or view may call resolves no name of ours at run time, unless
-- it runs with its owner's rights.  So callers need no right on this schema.  A function
-- with those rights names our schema, written @home below, and trusts no search_path.
--
-- The script's parts are the files of sql/portable/.  Edit those, and join them with
--     cat sql/portable/[0-9]*.sql >sql/portable.sql
DO $portable$
DECLARE
	caller_path text := pg_catalog.current_setting('search_path');
	caller_role text := pg_catalog.current_setting('role');
	home text := pg_catalog.quote_ident(pg_catalog.current_schema());
	item record;
	body text;
BEGIN
IF home IS NULL THEN
	RAISE invalid_schema_name USING MESSAGE = 'no schema has been selected to create in',
		HINT = 'Set search_path to the schema for these functions.';
END IF;
PERFORM pg_catalog.set_config('search_path', pg_catalog.concat(home, ', pg_temp'), true);

-- Two copies of an application may migrate at the same time.
PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, home::regnamespace::int);

SELECT typtype, pg_get_userbyid(typowner) AS owner INTO item FROM pg_type WHERE oid = to_regtype(home || '.snowflake_layout');
IF NOT FOUND THEN
	FOR item IN SELECT typnamespace::regnamespace AS other FROM pg_type WHERE typname = 'snowflake_layout' LOOP
		RAISE WARNING USING MESSAGE = concat('schema ', item.other, ' has snowflake functions too'),
			HINT = 'The two count separately, so give them different shards, or use only one.';
	END LOOP;
	CREATE DOMAIN snowflake_layout AS text;
ELSIF item.typtype <> 'd' THEN
	RAISE duplicate_object USING MESSAGE = concat('schema ', home, ' has the snowflake extension'),
		HINT = 'Use the extension, or run this script in another schema and with another shard.';
ELSIF item.owner <> current_user THEN
	-- What a later run adds must belong to the same role as the rest.
	PERFORM set_config('role', item.owner, true);
END IF;

-- These objects hold state or cannot be replaced, so only the first run makes them.
IF to_regclass(home || '.snowflake_position') IS NULL THEN
	CREATE SEQUENCE snowflake_position;
	CREATE SEQUENCE snowflake_position_js53;
	CREATE SEQUENCE snowflake_tick MAXVALUE 9223372036850581503;
	CREATE SEQUENCE snowflake_tick_js53 MAXVALUE 9223372036850581503;
	CREATE SEQUENCE snowflake_flush;
	CREATE DOMAIN snowflake_internal_seal AS boolean;

	-- The epoch is in Unix ms, and the tick in ms.
	CREATE TYPE snowflake_internal_fields AS (epoch bigint, tick int, time_bits int, shard_bits int, sequence_bits int,
		datacenter_bits int, sequence_first boolean);
	CREATE TYPE snowflake_internal_column AS (col name, l snowflake_internal_fields, is_unique boolean);

	-- The cast runs with the caller's rights, so it proves them to a function that runs with its owner's.
	CREATE DOMAIN snowflake_internal_writable AS oid CHECK (has_table_privilege(VALUE, 'INSERT, UPDATE'));

	-- snowflake_set_shard() replaces this function.
	CREATE FUNCTION snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)
		IMMUTABLE PARALLEL SAFE RETURN ROW(NULL::int, NULL::text, NULL::text);
END IF;

------------------------------------------------------------------------------
-- Layouts
--
-- The planner folds these functions to constants, so a query reads its layout
-- once and not for each row.  A parallel worker cannot catch errors, so nothing
-- is cast until it is known to be valid.
------------------------------------------------------------------------------

-- Reads a preset, an epoch or both, or the text with every key that the extension writes.
CREATE OR REPLACE FUNCTION snowflake_internal_parse(layout text, OUT l snowflake_internal_fields)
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

-- Our schema, quoted.
CREATE OR REPLACE FUNCTION snowflake_internal_home() RETURNS text STABLE
	RETURN (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = 'snowflake_position'::regclass);

-- "declaration" is the statement that declares the layout, if that is still to be done.
CREATE OR REPLACE FUNCTION snowflake_internal_check_generable(layout text, l snowflake_internal_fields, declaration text)
	RETURNS snowflake_internal_fields LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF layout IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'snowflake layout must not be null',
			HINT = 'Name a layout, or leave out the argument for ''standard''.';
	ELSIF l.tick <> 1 OR l.time_bits <> 41 OR l.sequence_first OR (l.shard_bits, l.sequence_bits) NOT IN ((10, 12), (5, 7)) THEN
		RAISE feature_not_supported USING MESSAGE = concat('layout "', layout, '" needs the snowflake extension'),
			HINT = 'The portable edition generates standard, twitter, discord, pgedge and js53, with any epoch.';
	ELSIF declaration IS NOT NULL THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = concat('layout "', layout, '" is not declared in this database'),
			DETAIL = 'Once it is, a call that leaves out its layout is refused, rather than answered for the wrong one.',
			HINT = concat('Run ', declaration, '.');
	END IF;
	RETURN l;
END
$$;

-- Reads a layout to generate in.  Any but standard needs a declaration by snowflake_set_shard().
CREATE OR REPLACE FUNCTION snowflake_internal_generable(spelling text) RETURNS snowflake_internal_fields IMMUTABLE
	RETURN (SELECT snowflake_internal_check_generable(spelling, snowflake_internal_parse(spelling),
			CASE WHEN layout IS NULL AND snowflake_internal_parse(spelling) <> snowflake_internal_parse('standard') THEN
				concat('SELECT ', snowflake_internal_home(), '.snowflake_set_shard(', coalesce(shard::text, 'N'), ', ',
					quote_literal(spelling), CASE WHEN shard IS NOT NULL AND birthplace IS NULL THEN ', ''allow''' END, ')') END)
		FROM snowflake_internal_settings());

------------------------------------------------------------------------------
-- A layout that is left out
--
-- Plain SQL cannot see which column an id came from.  So a call may leave out
-- its layout only while "standard" is the one layout in the database.
------------------------------------------------------------------------------

-- The objects that spell out a layout, as a constant or through a function.
CREATE OR REPLACE FUNCTION snowflake_internal_spellers() RETURNS TABLE (classid oid, objid oid) STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = 'snowflake_layout'::regtype
	UNION ALL
	SELECT call.classid, call.objid
	FROM pg_depend result JOIN pg_proc p ON p.oid = result.objid AND p.prorettype = result.refobjid
		JOIN pg_depend call ON call.refclassid = result.classid AND call.refobjid = p.oid
	WHERE result.refclassid = 'pg_type'::regclass AND result.refobjid = 'snowflake_layout'::regtype
		AND result.classid = 'pg_proc'::regclass;
END;

-- The functions whose layout may be left out, apart from the generators.
CREATE OR REPLACE FUNCTION snowflake_internal_readers() RETURNS SETOF oid STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT oid FROM pg_proc WHERE 'snowflake_layout'::regtype = ANY (proargtypes) AND proname IN ('snowflake_timestamp',
		'snowflake_shard', 'snowflake_sequence', 'snowflake_decode', 'snowflake_min_id', 'snowflake_max_id',
		'snowflake_compose', 'snowflake_advance');
END;

-- Names the indexes, generated columns, constraints and partition keys that leave
-- out a layout.  Their tables would be unusable if such calls were refused.
CREATE OR REPLACE FUNCTION snowflake_internal_stored_calls() RETURNS text STABLE PARALLEL SAFE
	RETURN (SELECT string_agg(DISTINCT pg_describe_object(classid, objid, 0), ', ') FROM pg_depend
		WHERE refclassid = 'pg_proc'::regclass AND refobjid IN (SELECT snowflake_internal_readers())
			AND classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass)
			AND (classid, objid) NOT IN (SELECT * FROM snowflake_internal_spellers()));

-- Describes the columns whose default generates in a layout that is not spelled 'standard'.
-- A function that gives the layout is not run, since anyone may have written it.
CREATE OR REPLACE FUNCTION snowflake_internal_other_columns() RETURNS SETOF text STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT (SELECT concat('column ', attrelid::regclass, '.', quote_ident(attname), ' has the default ', pg_get_expr(d.adbin, 0))
		FROM pg_attribute WHERE attrelid = d.adrelid AND attnum = d.adnum)
	FROM snowflake_internal_spellers() s JOIN pg_attrdef d ON d.oid = s.objid
	WHERE s.classid = 'pg_attrdef'::regclass AND CASE WHEN EXISTS (
			SELECT FROM pg_depend call JOIN pg_proc p ON p.oid = call.refobjid
			WHERE call.classid = 'pg_attrdef'::regclass AND call.objid = d.oid AND call.refclassid = 'pg_proc'::regclass
				AND p.proname IN ('snowflake_nextval', 'snowflake_next_id'))
		THEN strpos(pg_get_expr(d.adbin, 0), '''standard''') = 0 END;
END;

-- Returns 'standard', or refuses.  A layout that snowflake_set_shard() has declared
-- counts.  So does a column's, whose rows may have been copied from elsewhere, unless
-- that would make other tables unusable.
body := $$
DECLARE
	declared text := (@home.snowflake_internal_settings()).layout;
	other text := (SELECT min(description) FROM @home.snowflake_internal_other_columns() description);
BEGIN
	IF declared IS NULL AND other IS NULL THEN
		RETURN 'standard';
	ELSIF declared IS NULL AND @home.snowflake_internal_stored_calls() IS NOT NULL THEN
		RETURN 'standard';
	END IF;
	RAISE invalid_parameter_value USING
		MESSAGE = concat('a snowflake function is called without a layout, but ',
			coalesce(other, concat('this database has layout "', declared, '"'))),
		HINT = concat('Write the layout of the ids as the last argument, as in snowflake_min_id(now(), ',
			quote_literal(coalesce(declared, 'js53')), ') or snowflake_timestamp(id, ''standard'').');
END
$$;
EXECUTE concat('CREATE OR REPLACE FUNCTION snowflake_internal_sole_layout() RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE',
	' SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS ', quote_literal(replace(body, '@home', home)));

-- The default of each reader's layout, which the planner folds.  A dump must restore
-- whole, so nothing is refused under the two settings with which every dump begins.
-- From PostgreSQL 17, CREATE INDEX puts its own search_path in place of the empty one.
CREATE OR REPLACE FUNCTION snowflake_internal_left_out() RETURNS text IMMUTABLE PARALLEL SAFE
	RETURN CASE WHEN current_setting('check_function_bodies') = 'off' AND current_setting('search_path') IN ('', 'pg_catalog, pg_temp')
		THEN 'standard' ELSE snowflake_internal_sole_layout() END;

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
CREATE OR REPLACE FUNCTION snowflake_internal_birthplace() RETURNS text STABLE
	RETURN (SELECT concat_ws(' ', d.oid, s.oid, seal.oid, nullif(current_setting('neon.timeline_id', true), ''))
		FROM pg_database d, pg_class s,
			to_regtype(s.relnamespace::regnamespace || '.snowflake_internal_seal') t, LATERAL (SELECT t::oid) seal (oid)
		WHERE datname = current_database() AND s.oid = 'snowflake_position'::regclass);

CREATE OR REPLACE FUNCTION snowflake_internal_check_shard(shard int, birthplace text, here text, home text, bits int)
	RETURNS int LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF shard IS NULL THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has no snowflake shard',
			HINT = concat('Run SELECT ', home, '.snowflake_set_shard(N), ',
				'where N is a number from 0 to 1023 that no other database has.');
	ELSIF birthplace <> here THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = concat('this database is a copy of the one in which snowflake shard ', shard, ' was set'),
			DETAIL = 'It comes from a dump, a template or a branch, and would issue the same ids as its source.',
			HINT = concat('Run SELECT ', home, '.snowflake_set_shard(N), where N is a number that no other database has, or ',
				shard, ' if this one replaces its source. For test databases, add on_copy => ''allow'' in the source.');
	ELSIF shard >> bits <> 0 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('shard ', shard, ' is out of range for the layout'),
			HINT = concat('Run SELECT ', home, '.snowflake_set_shard(N), where N is from 0 to ', ~(-1 << bits), '.');
	END IF;
	RETURN shard;
END
$$;

-- Returns the shard for a layout with so many shard bits, or refuses.  A session never
-- moves to another database, so the generator's plans may keep the answer as a
-- constant.  snowflake_set_shard() invalidates those plans.
CREATE OR REPLACE FUNCTION snowflake_internal_shard(bits int) RETURNS int IMMUTABLE
	RETURN (SELECT snowflake_internal_check_shard(shard, birthplace, snowflake_internal_birthplace(),
		snowflake_internal_home(), bits) FROM snowflake_internal_settings());

-- Rights on our functions and sequences are not enough, since GRANT ON ALL hands those out.
CREATE OR REPLACE FUNCTION snowflake_internal_check_owner(action text) RETURNS regrole
	LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
DECLARE
	owner regrole := (SELECT relowner FROM pg_class WHERE oid = 'snowflake_position'::regclass);
BEGIN
	IF NOT pg_has_role(owner, 'USAGE') THEN
		RAISE insufficient_privilege USING MESSAGE = concat('permission denied to ', action),
			HINT = concat('Run this as role ', owner, ', which owns the snowflake functions.');
	END IF;
	RETURN owner;
END
$$;

-- The statements that undo what default privileges, or a restore, did to our objects.  Only
-- the owner may change the state, but any role may read the sequences, so that its pg_dump
-- works.  Any role may call the internal functions, so that a grant on a public one is enough.
CREATE OR REPLACE FUNCTION snowflake_internal_grants() RETURNS text VOLATILE
	RETURN (
		WITH state AS (
			SELECT oid::regclass AS name, relkind, relacl, relowner FROM pg_class
			WHERE relnamespace = snowflake_internal_home()::regnamespace AND relname IN ('snowflake_position',
				'snowflake_position_js53', 'snowflake_tick', 'snowflake_tick_js53', 'snowflake_flush', 'snowflake_imported'))
		SELECT coalesce(string_agg(command, '; '), '') FROM (
			SELECT concat('REVOKE ', privilege_type, ' ON ', name, ' FROM ',
				CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ' CASCADE')
			FROM state, aclexplode(relacl) WHERE grantee <> relowner AND grantor = relowner AND privilege_type <> 'SELECT'
			UNION ALL
			SELECT concat('GRANT SELECT ON ', name, ' TO PUBLIC') FROM state
			WHERE relkind = 'S' AND NOT has_table_privilege('public', name, 'SELECT')
			UNION ALL
			SELECT concat('GRANT EXECUTE ON FUNCTION ', oid::regprocedure, ' TO PUBLIC') FROM pg_proc
			WHERE pronamespace = snowflake_internal_home()::regnamespace AND starts_with(proname, 'snowflake_internal_')
				AND NOT has_function_privilege('public', oid, 'EXECUTE')) commands (command));

-- A NULL layout keeps the one that was declared before, and 'standard' withdraws it.
CREATE OR REPLACE FUNCTION snowflake_internal_set_shard(shard int, layout text, on_copy text) RETURNS void
	LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
	owner regrole := snowflake_internal_check_owner('set the snowflake shard');
	old_shard int := (snowflake_internal_settings()).shard;
	old_layout text := (snowflake_internal_settings()).layout;
	declared text := coalesce(layout, old_layout, 'standard');
	l snowflake_internal_fields := snowflake_internal_parse(declared);
	most int := CASE WHEN (l.shard_bits, l.sequence_bits) = (5, 7) THEN 31 ELSE 1023 END;
	suffix text;
	command text;
BEGIN
	declared := CASE WHEN l <> snowflake_internal_parse('standard') THEN declared END;
	IF (shard BETWEEN 0 AND most) IS NOT TRUE THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('shard ', coalesce(shard::text, 'NULL'), ' is out of range'),
			HINT = concat('Use a number from 0 to ', most, ' that no other database has.');
	ELSIF (on_copy IN ('refuse', 'allow')) IS NOT TRUE THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('invalid value for on_copy: ', quote_nullable(on_copy)),
			HINT = 'Use ''refuse'', or ''allow'' where the ids of copies never meet, as in test databases.';
	ELSIF declared IS NOT NULL AND old_layout IS NULL AND snowflake_internal_stored_calls() IS NOT NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = concat('cannot declare layout "', declared, '" while stored expressions leave out their layout'),
			DETAIL = concat('These would stop working: ', snowflake_internal_stored_calls(), '.'),
			HINT = 'Create them again with the layout written out, as in snowflake_timestamp(id, ''standard'').';
	END IF;

	DROP DOMAIN snowflake_internal_seal;
	CREATE DOMAIN snowflake_internal_seal AS boolean;
	EXECUTE concat('ALTER DOMAIN snowflake_internal_seal OWNER TO ', owner);
	EXECUTE concat('CREATE OR REPLACE FUNCTION snowflake_internal_settings(OUT shard int, OUT layout text, OUT birthplace text)',
		' IMMUTABLE PARALLEL SAFE RETURN ROW(', shard, ', ', quote_nullable(declared), '::text, ',
		quote_nullable(CASE on_copy WHEN 'refuse' THEN snowflake_internal_birthplace() END), '::text)');
	EXECUTE snowflake_internal_grants();

	-- ALTER SEQUENCE waits for the transactions that have drawn, holds off new ones, and lets a
	-- rollback undo the setval() calls.  Those end the newest tick, so that ids ascend, and
	-- stamp it with the new shard, or the generator would take it for the work of a tool.
	FOR suffix IN SELECT unnest('{"", _js53}'::text[]) WHERE shard <> old_shard LOOP
		EXECUTE concat('ALTER SEQUENCE snowflake_position', suffix, ' NO CYCLE; ALTER SEQUENCE snowflake_tick', suffix, ' NO CYCLE');
		PERFORM setval(counter, pg_sequence_last_value(counter) | 4096),
			setval(ticks, pg_sequence_last_value(ticks) + (shard - old_shard) * 4096)
		FROM to_regclass('snowflake_position' || suffix) counter, to_regclass('snowflake_tick' || suffix) ticks
		WHERE pg_sequence_last_value(ticks) & 4194303 = old_shard * 4096;
	END LOOP;

	-- Altering a function makes every session drop the plans in which it was folded.
	FOR command IN SELECT concat('ALTER FUNCTION ', oid::regprocedure, ' COST ', procost) FROM pg_proc
		WHERE oid IN (SELECT snowflake_internal_readers())
			OR (pronamespace = snowflake_internal_home()::regnamespace AND proname ~ '^snowflake_(internal_.*|nextval|next_id|id_at)$')
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_set_shard(shard int, layout snowflake_layout DEFAULT NULL, on_copy text DEFAULT 'refuse')
	RETURNS void VOLATILE RETURN snowflake_internal_set_shard(shard, layout, on_copy);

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

------------------------------------------------------------------------------
-- Ids for a given time
--
-- snowflake_id_at() records each id that it hands out, in the table
-- snowflake_imported.  The first call creates that table, so that a database
-- without imports has none for ORMs and publications to find.
------------------------------------------------------------------------------

-- Stands in for a generator in a column's default, and returns the layout.
CREATE OR REPLACE FUNCTION snowflake_internal_layout_argument(layout snowflake_layout DEFAULT 'standard', shard int DEFAULT NULL)
	RETURNS text IMMUTABLE RETURN layout;

-- The columns whose default is a call of a generator, with the arguments of that call.
CREATE OR REPLACE FUNCTION snowflake_internal_generating(tbl regclass) RETURNS TABLE (col name, arguments text) STABLE
BEGIN ATOMIC
	SELECT attname, substr(expression, strpos(expression, proname || '(') + length(proname))
	FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
		JOIN pg_proc p ON starts_with(adbin::text, '{FUNCEXPR ') AND split_part(adbin::text, ' ', 3) = p.oid::text,
		pg_get_expr(adbin, adrelid) expression
	WHERE adrelid = tbl AND proname IN ('snowflake_nextval', 'snowflake_next_id')
		AND pronamespace = snowflake_internal_home()::regnamespace;
END;

-- Returns the column to fill, and its layout.  As in the extension, a column also has the
-- layout of its parent table's column, or of one that it refers to.  The planner folds a
-- call with a constant table, and plans again if that table changes.
CREATE OR REPLACE FUNCTION snowflake_internal_target(tbl regclass, named name) RETURNS snowflake_internal_column
	LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT
AS $$
DECLARE
	col name := named;
	l snowflake_internal_fields;
	call text;
	layout text;
	layouts snowflake_internal_fields[];
BEGIN
	IF tbl IS NULL THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table must not be null', HINT = 'Name the table that the id is for.';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = concat(tbl, ' is not a table'), HINT = 'Name the table that the id is for.';
	ELSIF NOT has_table_privilege(tbl, 'INSERT, UPDATE') THEN
		RAISE insufficient_privilege USING MESSAGE = concat('permission denied for table ', tbl),
			HINT = 'An id for a given time needs INSERT or UPDATE on the table, and SELECT on the column.';
	ELSIF col IS NULL THEN
		col := (SELECT min(g.col) FROM snowflake_internal_generating(tbl) g HAVING count(*) = 1);
		IF col IS NULL THEN
			RAISE invalid_parameter_value USING
				MESSAGE = concat('table ', tbl, ' does not have exactly one column that generates ids'),
				HINT = 'Give the column the default snowflake_next_id(), or name it in the third argument.';
		END IF;
	ELSIF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped) THEN
		RAISE undefined_column USING MESSAGE = concat('column "', col, '" of table ', tbl, ' does not exist'),
			HINT = 'Leave out the column for the one that generates ids.';
	END IF;

	FOR call IN
		WITH RECURSIVE source (rel, name) AS (
			SELECT tbl::oid, col COLLATE "C"
			UNION
			SELECT next.* FROM source s, LATERAL (
				SELECT inhparent, s.name FROM pg_inherits WHERE inhrelid = s.rel
				UNION ALL
				SELECT confrelid, theirs.attname FROM pg_constraint
					JOIN pg_attribute ours ON ours.attrelid = conrelid AND ours.attname = s.name
					JOIN pg_attribute theirs ON theirs.attrelid = confrelid
						AND theirs.attnum = confkey[array_position(conkey, ours.attnum)]
				WHERE conrelid = s.rel) next
			WHERE NOT EXISTS (SELECT FROM snowflake_internal_generating(s.rel) g WHERE g.col = s.name))
		SELECT DISTINCT g.arguments FROM source s, snowflake_internal_generating(s.rel) g WHERE g.col = s.name
	LOOP
		EXECUTE 'SELECT snowflake_internal_layout_argument' || call INTO layout;
		l := snowflake_internal_generable(layout);
		layouts := layouts || l;
	END LOOP;
	IF (l = ALL (layouts)) IS NOT TRUE THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('column "', col, '" of table ', tbl, ' has no snowflake layout'),
			HINT = 'Give the column a default such as snowflake_next_id().';
	END IF;
	RETURN ROW(col, l, EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
		WHERE indrelid = tbl AND attname = col AND indisunique AND indisvalid AND indnkeyatts = 1 AND indpred IS NULL));
END
$$;

-- From this time on, the generator may have issued ids that no snapshot shows yet.
CREATE OR REPLACE FUNCTION snowflake_internal_recent() RETURNS timestamptz STABLE
	RETURN least(pg_postmaster_start_time(), now() - interval '1 day');

-- Tests whether a transaction that began by this time may have drawn ids that we cannot see.
-- One that has drawn holds a lock on the sequence.  Its start may be hidden from our role.
CREATE OR REPLACE FUNCTION snowflake_internal_has_unseen(ts timestamptz, js53 boolean) RETURNS boolean VOLATILE
	RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
		OR EXISTS (SELECT FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
			WHERE relation = CASE WHEN js53 THEN 'snowflake_position_js53'::regclass ELSE 'snowflake_position'::regclass END
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
				AND mode = 'RowExclusiveLock' AND l.pid IS DISTINCT FROM pg_backend_pid()
				AND (xact_start < ts + interval '1 ms') IS NOT FALSE);

-- Records and returns an id for the tick that starts with id "asked", from "lowest" up,
-- that was not handed out for this table before.  Imports into one table take turns, a
-- transaction at a time.  This runs with its owner's rights, and never reads that table.
--
-- The generator fills a tick from below, so only the upper half of a recent tick is used here.
body := $$
DECLARE
	bits int := CASE WHEN js53 THEN 7 ELSE 12 END;
	shift int := CASE WHEN js53 THEN 12 ELSE 22 END;
	shard int;
	suffix text := CASE WHEN js53 THEN '_js53' END;
	counter regclass := concat(@schema, '.snowflake_position', suffix)::regclass;
	ticks regclass := concat(@schema, '.snowflake_tick', suffix)::regclass;
	root oid := coalesce(pg_partition_root(target::oid), target::oid);
	recent numeric := extract(epoch FROM @home.snowflake_internal_recent()) * 1000 - epoch;
	first bigint;
	taken bigint;
BEGIN
	IF js53 THEN
		shard := @home.snowflake_internal_shard(5);
	ELSE
		shard := @home.snowflake_internal_shard(10);
	END IF;
	IF to_regclass(@schema || '.snowflake_imported') IS NULL THEN
		PERFORM pg_advisory_xact_lock('pg_attribute'::regclass::int, 0);
		CREATE TABLE IF NOT EXISTS @home.snowflake_imported (tbl oid, asked bigint, id bigint,
			PRIMARY KEY (tbl, id), UNIQUE (tbl, asked, id));
		EXECUTE @home.snowflake_internal_grants();
	END IF;
	PERFORM pg_advisory_xact_lock('pg_attribute'::regclass::int, root::int);

	result := greatest(lowest, (SELECT max(i.id) + 1 FROM @home.snowflake_imported i WHERE i.tbl = root AND i.asked = $2));
	LOOP
		first := (result >> shift << shift) | (shard << bits);
		IF result >= first + (1 << bits) THEN
			first := first + (1 << shift);
		END IF;
		result := greatest(result, first + CASE WHEN first >> shift >= recent THEN 1 << (bits - 1) ELSE 0 END
			+ CASE WHEN first >> shift = asked >> shift THEN @home.snowflake_internal_scattered(asked, bits) - asked ELSE 0 END);
		taken := (SELECT max(i.id) FROM @home.snowflake_imported i
			WHERE i.tbl = root AND i.id BETWEEN result AND first + (1 << bits) - 1);
		EXIT WHEN taken IS NULL;
		result := taken + 1;
	END LOOP;

	IF result >> shift >> 41 <> 0 THEN
		RAISE sequence_generator_limit_exceeded USING
			MESSAGE = concat('layout with epoch ', to_timestamp(epoch / 1000), ' has run out of time'),
			HINT = 'Move to a layout that ends later.';
	END IF;

	-- Under an old snapshot, this raises a serialization failure where another import took the id.
	INSERT INTO @home.snowflake_imported VALUES (root, asked, result) ON CONFLICT DO NOTHING;
	IF (result >> shift) + epoch - 1735689600000 >= coalesce(pg_sequence_last_value(counter), 0) >> 22 THEN
		PERFORM @home.snowflake_internal_wait(((result >> shift) + epoch - 1735689600000) * 4194304, counter, ticks);
		PERFORM @home.snowflake_internal_close(counter, (result >> shift) + epoch);
	END IF;
END
$$;
EXECUTE concat('CREATE OR REPLACE FUNCTION snowflake_internal_reserve(target snowflake_internal_writable,',
	' asked bigint, lowest bigint, epoch bigint, js53 boolean, OUT result bigint)',
	' LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER',
	' SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET client_min_messages = warning AS ',
	quote_literal(replace(replace(body, '@home', home), '@schema', quote_literal(home))));

-- Reserves ids until it has one that the table does not hold.  Row security would hide
-- some of those, so a role that is subject to it is refused.
CREATE OR REPLACE FUNCTION snowflake_internal_id_at(ts timestamptz, tbl regclass, target snowflake_internal_column) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT SET search_path FROM CURRENT SET row_security = off
AS $$
DECLARE
	l snowflake_internal_fields := target.l;
	asked bigint := snowflake_internal_join(ts, 0, 0, l);
	id bigint;
	held bigint := asked - 1;
BEGIN
	IF ts > clock_timestamp() THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('time ', ts, ' is in the future'),
			HINT = 'Give a time that has passed. For the present, use snowflake_next_id().';
	ELSIF asked < least(1::bigint << 40, 3600000::bigint << (l.shard_bits + l.sequence_bits)) THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('time ', ts, ' is too close to the epoch'),
			DETAIL = 'The extension takes so small an id for one from a counter.',
			HINT = 'Use a layout whose epoch is at least an hour before the oldest row.';
	END IF;
	WHILE held IS NOT NULL LOOP
		id := snowflake_internal_reserve(tbl::oid, asked, held + 1, l.epoch, l.sequence_bits = 7);
		IF NOT target.is_unique AND snowflake_internal_time(id, l) >= snowflake_internal_recent()
			AND snowflake_internal_has_unseen(snowflake_internal_time(id, l), l.sequence_bits = 7)
		THEN
			RAISE object_not_in_prerequisite_state USING
				MESSAGE = concat('another transaction may hold an id for time ', ts, ' that this one cannot see'),
				HINT = concat('Give column "', target.col, '" of table ', tbl, ' a unique index of its own, ',
					'or import under READ COMMITTED while no other transaction draws ids.');
		END IF;
		EXECUTE concat('SELECT max(id) FROM (SELECT ', quote_ident(target.col), ' FROM ', tbl,
			') t (id) WHERE id BETWEEN $1 AND $2 HAVING min(id) = $1') INTO held USING id, id | ((1 << l.sequence_bits) - 1);
	END LOOP;
	RETURN id;
END
$$;
CREATE OR REPLACE FUNCTION snowflake_id_at(ts timestamptz, tbl regclass, col name DEFAULT NULL) RETURNS bigint
	VOLATILE RETURN snowflake_internal_id_at(ts, tbl, snowflake_internal_target(tbl, col));

------------------------------------------------------------------------------
-- Ids as short text
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION snowflake_internal_trim(value text) RETURNS text IMMUTABLE PARALLEL SAFE
	RETURN btrim(value, ' ' || chr(9) || chr(10) || chr(11) || chr(12) || chr(13));

CREATE OR REPLACE FUNCTION snowflake_internal_digits(encoding text) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	CASE lower(encoding COLLATE "C")
		WHEN 'base62' THEN RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
		WHEN 'base32' THEN RETURN '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
		WHEN 'shortcode' THEN RETURN 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
		ELSE RAISE invalid_parameter_value USING MESSAGE = concat('unknown id encoding "', left(encoding, 60), '"'),
			HINT = 'Use base62, base32 (Crockford''s) or shortcode (Instagram''s).';
	END CASE;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal_write(id bigint, digits text) RETURNS text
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
CREATE OR REPLACE FUNCTION snowflake_internal_read(value text, digits text) RETURNS bigint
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

CREATE OR REPLACE FUNCTION snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_internal_write(id, snowflake_internal_digits(snowflake_internal_trim(encoding)));
CREATE OR REPLACE FUNCTION snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_internal_read(snowflake_internal_trim("text"), snowflake_internal_digits(snowflake_internal_trim(encoding)));

------------------------------------------------------------------------------
-- Ids for public view
--
-- This is the Feistel network of docs/public-ids.md.  The server has SHA-256 but
-- no HMAC without pgcrypto, so the two padded keys of RFC 2104 are made here.
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION snowflake_internal_permute(value bigint, key bytea, backward boolean) RETURNS bigint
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

CREATE OR REPLACE FUNCTION snowflake_mask(id bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_permute(id, key, false);
CREATE OR REPLACE FUNCTION snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN snowflake_internal_permute(masked, key, true);

------------------------------------------------------------------------------
-- Upgrading from release 1.1
--
-- Its public functions have been replaced in place, so whatever uses them is kept.
-- An error here undoes the whole script.
------------------------------------------------------------------------------

IF to_regclass(home || '.snowflake_lift') IS NOT NULL THEN
	DECLARE
		shard int;
		declared text;
		readable boolean;
	BEGIN
		-- Each draw of 1.1 reads this sequence first.  So this waits for the transactions that
		-- have drawn, and holds off new ones.
		ALTER SEQUENCE snowflake_own_shard NO CYCLE;
		shard := pg_sequence_last_value('snowflake_own_shard');

		-- 1.1 read more spellings of a layout.  Try each string in the objects that may hold one.
		FOR item IN
			SELECT DISTINCT pg_describe_object(classid, objid, 0) AS object, piece,
				strpos(definition, 'snowflake_next') > 0 OR EXISTS (SELECT FROM snowflake_internal_other_columns()) AS generates
			FROM (SELECT * FROM snowflake_internal_spellers()
					UNION SELECT 'pg_proc'::regclass, oid FROM pg_proc WHERE strpos(prosrc, 'snowflake_') > 0) s,
				LATERAL (SELECT CASE classid::regclass
					WHEN 'pg_attrdef'::regclass THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE oid = objid)
					WHEN 'pg_class'::regclass THEN concat(pg_get_indexdef(objid), pg_get_partkeydef(objid))
					WHEN 'pg_constraint'::regclass THEN pg_get_constraintdef(objid)
					WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(objid)
					WHEN 'pg_trigger'::regclass THEN pg_get_triggerdef(objid)
					WHEN 'pg_policy'::regclass THEN (SELECT concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
						FROM pg_policy WHERE oid = objid)
					WHEN 'pg_proc'::regclass THEN (SELECT concat(prosrc, pg_get_function_sqlbody(oid)) FROM pg_proc
						WHERE oid = objid AND NOT starts_with(proname, 'snowflake_')) END) d (definition),
				string_to_table(definition, '''') piece
			ORDER BY object, piece
		LOOP
			readable := false;
			BEGIN
				readable := snowflake_internal_layout(item.piece) IS NOT NULL;
				IF snowflake_internal_parse(item.piece) <> snowflake_internal_parse('standard') AND item.generates THEN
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
		IF declared IS NULL AND shard < 32 AND pg_sequence_last_value('snowflake_counter_js53') IS NOT NULL THEN
			declared := 'js53';
		END IF;
		IF shard IS NOT NULL THEN
			PERFORM snowflake_internal_set_shard(shard, declared, 'refuse');
		END IF;

		-- The position of 1.1 was the sum of a counter and a lift, in Unix ms above the sequence bits.
		PERFORM snowflake_internal_close(counter, (coalesce(pg_sequence_last_value(old), 0) + pg_sequence_last_value(lift)) >> bits)
		FROM (VALUES ('snowflake_position'::regclass, 'snowflake_counter'::regclass, 'snowflake_lift'::regclass, 12),
			('snowflake_position_js53', 'snowflake_counter_js53', 'snowflake_lift_js53', 7)) v (counter, old, lift, bits);
	END;

	-- snowflake_internal_decode and snowflake_internal_bound stay.  An open session has them
	-- inlined in its copy of each index expression and partition key, and nothing resets that.
	DROP FUNCTION snowflake_set_shard(int), snowflake_internal_draw(bigint, boolean, int), snowflake_internal_issue,
		snowflake_internal_clock, snowflake_internal_admit, snowflake_internal_raise, snowflake_internal_layout;
	DROP SEQUENCE snowflake_own_shard, snowflake_counter, snowflake_lift, snowflake_counter_js53, snowflake_lift_js53;
END IF;

EXECUTE snowflake_internal_grants();
PERFORM set_config('role', caller_role, true), set_config('search_path', caller_path, true);
END
$portable$;
