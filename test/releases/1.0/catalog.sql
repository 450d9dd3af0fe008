\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- Layouts

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_layout (
	INPUT = snowflake_layout_in, OUTPUT = snowflake_layout_out,
	RECEIVE = snowflake_layout_recv, SEND = snowflake_layout_send,
	INTERNALLENGTH = 16, ALIGNMENT = double);

CREATE FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR = (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_eq,
	COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR <> (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_ne,
	COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);

CREATE CAST (text AS snowflake_layout) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS snowflake_layout) WITH INOUT AS IMPLICIT;

CREATE FUNCTION snowflake_layout_info(layout snowflake_layout DEFAULT 'standard',
	OUT epoch timestamptz, OUT tick interval, OUT time_bits int, OUT shard_bits int,
	OUT sequence_bits int, OUT datacenter_bits int, OUT field_order text,
	OUT shards bigint, OUT ids_per_second bigint, OUT expires_at timestamptz)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON TYPE snowflake_layout IS 'how time, shard and sequence are packed into an id';
COMMENT ON FUNCTION snowflake_layout_in IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_out IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_recv IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_send IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_eq IS 'implementation of = operator';
COMMENT ON FUNCTION snowflake_layout_ne IS 'implementation of <> operator';
COMMENT ON OPERATOR = (snowflake_layout, snowflake_layout) IS 'equal';
COMMENT ON OPERATOR <> (snowflake_layout, snowflake_layout) IS 'not equal';
COMMENT ON CAST (text AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON FUNCTION snowflake_layout_info IS 'the fields, capacity and lifetime of a layout';

-- Generating

CREATE FUNCTION snowflake_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See copy_default.c.  The last argument keeps it out of users' SQL, and the
-- cost keeps the inlining of an SQL function from repeating a call.
CREATE FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL RESTRICTED COST 100;

CREATE FUNCTION snowflake_nextval(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_currval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_nextval_support IS 'planner support for COPY';
COMMENT ON FUNCTION snowflake_nextval_in_copy IS 'what COPY calls in place of snowflake_nextval';
COMMENT ON FUNCTION snowflake_nextval IS 'a new id';
COMMENT ON FUNCTION snowflake_nextvals IS 'n new ids, increasing';
COMMENT ON FUNCTION snowflake_currval IS 'the last id that this session generated';

-- Decoding

CREATE FUNCTION snowflake_time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS timestamptz SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_shard(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS int
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_sequence(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS int
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_decode(id bigint, layout snowflake_layout DEFAULT 'standard',
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int,
	OUT sequence int)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout snowflake_layout DEFAULT 'standard') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_min_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_max_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_time_support IS 'planner support for time queries';
COMMENT ON FUNCTION snowflake_timestamp IS 'the time in an id';
COMMENT ON FUNCTION snowflake_shard IS 'the shard in an id';
COMMENT ON FUNCTION snowflake_sequence IS 'the sequence number in an id';
COMMENT ON FUNCTION snowflake_decode IS 'all the fields of an id';
COMMENT ON FUNCTION snowflake_compose IS 'the id with these fields, for back-fills';
COMMENT ON FUNCTION snowflake_min_id IS 'the first id of the tick that holds a time';
COMMENT ON FUNCTION snowflake_max_id IS 'the last id of the tick that holds a time';

-- What the planner puts in place of a condition on snowflake_timestamp()

CREATE FUNCTION snowflake_id_limit(comparison text, bound timestamptz, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamptz'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_limit(comparison text, bound timestamp, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamp'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_limit(comparison text, bound date, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_date'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_time_condition(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_id_limit(text, timestamptz, snowflake_layout)
	IS 'the first or last id that compares so with a time';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamp, snowflake_layout)
	IS 'the first or last id that compares so with a local time';
COMMENT ON FUNCTION snowflake_id_limit(text, date, snowflake_layout)
	IS 'the first or last id that compares so with a local midnight';
COMMENT ON FUNCTION snowflake_time_condition IS 'its argument; a marker for the planner';

-- Text and UUIDs

CREATE FUNCTION snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_to_uuid(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS uuid
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_from_uuid(uuid uuid, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_to_text IS 'an id as base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_from_text IS 'the id in base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_to_uuid IS 'an id as a version 7 UUID with the same time';
COMMENT ON FUNCTION snowflake_from_uuid IS 'the id in a result of snowflake_to_uuid';

-- snowflake_id.  JSON functions quote every type that they do not know.  The
-- implicit binary cast lends it bigint's operators, indexes and partitioning.

CREATE TYPE snowflake_id;

CREATE FUNCTION snowflake_id_in(cstring) RETURNS snowflake_id
	AS 'int8in' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_out(snowflake_id) RETURNS cstring
	AS 'int8out' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_recv(internal) RETURNS snowflake_id
	AS 'int8recv' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_send(snowflake_id) RETURNS bytea
	AS 'int8send' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_id (
	INPUT = snowflake_id_in, OUTPUT = snowflake_id_out,
	RECEIVE = snowflake_id_recv, SEND = snowflake_id_send,
	LIKE = bigint, CATEGORY = 'N');

-- Casts that used bigint's functions directly would need the binary casts to
-- exist first, and pg_upgrade from PostgreSQL 15 does not keep that order.
CREATE FUNCTION snowflake_id_from_int(int) RETURNS snowflake_id
	AS 'int48' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_smallint(smallint) RETURNS snowflake_id
	AS 'int28' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_numeric(numeric) RETURNS snowflake_id
	AS 'numeric_int8' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_numeric(snowflake_id) RETURNS numeric
	AS 'int8_numeric' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_int(snowflake_id) RETURNS int
	AS 'int84' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (snowflake_id AS bigint) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (bigint AS snowflake_id) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (int AS snowflake_id) WITH FUNCTION snowflake_id_from_int AS IMPLICIT;
CREATE CAST (smallint AS snowflake_id) WITH FUNCTION snowflake_id_from_smallint AS IMPLICIT;
CREATE CAST (numeric AS snowflake_id) WITH FUNCTION snowflake_id_from_numeric AS ASSIGNMENT;
CREATE CAST (snowflake_id AS numeric) WITH FUNCTION snowflake_id_to_numeric AS ASSIGNMENT;
CREATE CAST (snowflake_id AS int) WITH FUNCTION snowflake_id_to_int AS ASSIGNMENT;
CREATE CAST (text AS snowflake_id) WITH INOUT AS ASSIGNMENT;
CREATE CAST (varchar AS snowflake_id) WITH INOUT AS ASSIGNMENT;

COMMENT ON TYPE snowflake_id IS 'a bigint that JSON functions write as a string';
COMMENT ON FUNCTION snowflake_id_in IS 'I/O';
COMMENT ON FUNCTION snowflake_id_out IS 'I/O';
COMMENT ON FUNCTION snowflake_id_recv IS 'I/O';
COMMENT ON FUNCTION snowflake_id_send IS 'I/O';
COMMENT ON FUNCTION snowflake_id_from_int IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_smallint IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_numeric IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_numeric IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_int IS 'implementation of a cast';
COMMENT ON CAST (snowflake_id AS bigint) IS 'the same bits';
COMMENT ON CAST (bigint AS snowflake_id) IS 'the same bits';
COMMENT ON CAST (int AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (smallint AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (numeric AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (snowflake_id AS numeric) IS 'as from bigint';
COMMENT ON CAST (snowflake_id AS int) IS 'as from bigint';
COMMENT ON CAST (text AS snowflake_id) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_id) IS 'for drivers that bind strings';

-- The database's mark.  Anyone may dump it, and the database's owner restore it.

CREATE SEQUENCE snowflake_mark AS bigint MINVALUE 0 START 0;
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
GRANT SELECT ON SEQUENCE snowflake_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;

CREATE FUNCTION snowflake_advance(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_reset_mark FROM PUBLIC;

COMMENT ON SEQUENCE snowflake_mark IS 'Unix ms past every id committed in this database';
COMMENT ON FUNCTION snowflake_advance IS 'make later ids in this database exceed an id';
COMMENT ON FUNCTION snowflake_reset_mark IS 'accept the clock, and give up marks that are ahead of it';

-- Monitoring

CREATE FUNCTION snowflake_status(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL,
	OUT ready boolean, OUT problem text, OUT shard_id int, OUT shard_source text,
	OUT claim_ends_at timestamptz, OUT high_water_mark timestamptz, OUT drift interval,
	OUT ids_issued bigint, OUT waits bigint, OUT refusals bigint, OUT mark_writes bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE FUNCTION snowflake_backends(
	OUT pid int, OUT ids_issued bigint, OUT last_id bigint, OUT waits bigint)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

CREATE VIEW snowflake_status AS SELECT * FROM snowflake_status();
CREATE VIEW snowflake_backends AS SELECT * FROM snowflake_backends();
GRANT SELECT ON snowflake_status, snowflake_backends TO PUBLIC;

COMMENT ON FUNCTION snowflake_status IS 'the state of the generator, for a layout and shard';
COMMENT ON FUNCTION snowflake_backends IS 'the rows of view snowflake_backends';
COMMENT ON VIEW snowflake_status IS 'the state of the generator, for snowflake_nextval()';
COMMENT ON VIEW snowflake_backends IS 'what each backend has generated';

-- Partitions.
--
-- This function and the next run with the caller's rights and a fixed
-- search_path.  The extension can move, so they look up its schema ("home")
-- and call its functions through EXECUTE, with arguments of the exact types.

CREATE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake');
	-- Intervals compare 30 days equal to a month, so match their text.
	unit text := CASE
		WHEN step::text = interval '1 year'::text THEN 'year'
		WHEN step::text = interval '1 month'::text THEN 'month'
		WHEN step = '1 week' THEN 'week'
		WHEN step = '1 day' THEN 'day'
		WHEN step = '1 hour' THEN 'hour' END;
	pattern text := CASE unit
		WHEN 'year' THEN 'YYYY' WHEN 'month' THEN 'YYYY_MM' WHEN 'week' THEN 'IYYY_"w"IW'
		WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24' END;
	target record;
	span record;
	period record;
	edge timestamptz;
	edges timestamptz[];
	ids text[];
	stem text;
	suffix text;
	attempt int;
	created text;
BEGIN
	IF num_nulls(parent, step, start, stop, layout) > 0 THEN
		RAISE null_value_not_allowed USING
			MESSAGE = 'table, step, start, stop and layout must not be null',
			HINT = 'For the coming week, start at now() and stop at now() + ''7 days''.';
	ELSIF unit IS NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('step "%s" is not a calendar period', step),
			HINT = 'Use 1 hour, 1 day, 1 week, 1 month or 1 year.';
	ELSIF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot create partitions from %s to %s', start, stop),
			HINT = 'Give two finite times, the earlier one first.';
	END IF;

	SELECT relname, relnamespace, relowner,
		substring(pg_get_expr(adbin, adrelid) FROM 'snowflake_nextval[(]''([^'']*)''') AS key_layout
	INTO target
	FROM pg_class c
		JOIN pg_partitioned_table ON partrelid = c.oid
		JOIN pg_opclass o ON o.oid = partclass[0]
		LEFT JOIN pg_attrdef ON adrelid = c.oid AND adnum = partattrs[0]
	WHERE c.oid = parent AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] <> 0
		AND opcintype = 'bigint'::regtype;
	IF NOT FOUND THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by range on one bigint column', parent),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	ELSIF target.key_layout <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('ids of %s have layout "%s", not "%s"', parent, target.key_layout, layout),
			HINT = format('Pass layout => %L.', target.key_layout);
	END IF;

	-- Where the clocks go back over midnight, the day starts at the second one.
	edge := date_trunc(unit, start);
	edges := ARRAY[CASE WHEN edge > start THEN date_trunc(unit, edge - step) ELSE edge END];
	edge := edges[1];
	LOOP
		edge := CASE WHEN unit = 'hour' THEN date_trunc(unit, edge + step)
			ELSE (date_trunc(unit, edge::timestamp) + step)::timestamptz END;
		edges := edges || edge;
		EXIT WHEN edge >= stop;
		IF cardinality(edges) > 10000 THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('more than 10000 partitions of one %s lie between %s and %s',
					unit, start, stop),
				HINT = 'Use a longer step or a shorter span.';
		END IF;
	END LOOP;

	EXECUTE format('SELECT epoch, expires_at FROM %s.snowflake_layout_info($1)', home)
		INTO span USING layout;
	IF edges[2] <= span.epoch OR edges[cardinality(edges) - 1] >= span.expires_at THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('span from %s to %s is out of range for layout "%s"', start, stop, layout),
			DETAIL = format('The layout runs from %s until %s.', span.epoch, span.expires_at),
			HINT = 'Keep within those times, or pass the layout of the table''s ids.';
	END IF;
	EXECUTE format($q$
		SELECT array_agg(CASE WHEN edge >= $3 THEN 'MAXVALUE'
			ELSE quote_literal(%s.snowflake_min_id(edge, $2)) END ORDER BY edge)
		FROM unnest($1) edge$q$, home) INTO ids USING edges, layout, span.expires_at;

	-- Two schedulers take turns, and readers and writers carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);

	FOR period IN
		SELECT * FROM (
			SELECT since, until, format('FOR VALUES FROM (%s) TO (%s)', low, high) AS bounds
			FROM unnest(edges, edges[2:], ids, ids[2:]) AS p (since, until, low, high)
			WHERE until IS NOT NULL) wanted
		WHERE NOT EXISTS (
			SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
			WHERE inhparent = parent AND pg_get_expr(relpartbound, 0) = bounds)
		ORDER BY since
	LOOP
		-- A name is taken when an hour repeats, or when long names are cut alike.
		attempt := 1;
		LOOP
			suffix := '_' || concat_ws('_', to_char(period.since, pattern), nullif(attempt, 1));
			stem := target.relname;
			WHILE octet_length(stem || suffix) > 63 LOOP
				stem := left(stem, -1);
			END LOOP;
			created := format('%s.%I', target.relnamespace::regnamespace, stem || suffix);
			EXIT WHEN to_regclass(created) IS NULL AND to_regtype(created) IS NULL;
			attempt := attempt + 1;
		END LOOP;

		BEGIN
			EXECUTE format('CREATE TABLE %s PARTITION OF %s %s', created, parent, period.bounds);
		EXCEPTION
			WHEN invalid_object_definition THEN
				RAISE invalid_object_definition USING MESSAGE = SQLERRM,
					DETAIL = format('The %s from %s to %s overlaps a partition with other bounds.',
						unit, period.since, period.until),
					HINT = 'Use the step, time zone and layout that made that partition, or start where it ends.';
			WHEN check_violation THEN
				RAISE check_violation USING
					MESSAGE = format('default partition of %s already has rows for the %s from %s to %s',
						parent, unit, period.since, period.until),
					DETAIL = format('They belong in a partition %s.', period.bounds),
					HINT = 'In one transaction: detach the default partition, repeat this call, move those rows into the table, and attach it again.';
		END;
		EXECUTE format('ALTER TABLE %s OWNER TO %s', created, target.relowner::regrole);
		RETURN NEXT created::regclass;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_create_partitions IS
	'create the missing calendar partitions of a table that is partitioned by id';

-- Converting.  The function checks, then lists its statements, then runs them.

CREATE FUNCTION snowflake_convert(tbl regclass, col name,
	layout snowflake_layout DEFAULT 'standard', dry_run boolean DEFAULT false)
	RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake');
	label text := format('%s.%s', tbl, quote_ident(col));
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	target record;
	family oid[];			-- the table, its partitions and its children
	narrow pg_attribute[];	-- the columns to widen
	identities oid[];		-- the sequences that DROP IDENTITY will remove
	obstacles text;
	ways_out text;
	highest bigint;
	next_id bigint;
	fitting text;
	seq record;
	steps text[] := '{}';
	step text;
BEGIN
	IF num_nulls(tbl, col, layout, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING
			MESSAGE = 'table, column, layout and dry_run must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	END IF;

	SELECT a.*,
		substring(pg_get_expr(adbin, adrelid) FROM 'snowflake_nextval[(]''([^'']*)''') AS old_layout
	INTO target
	FROM pg_attribute a LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
	WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
	IF NOT FOUND THEN
		RAISE undefined_column USING MESSAGE = format('table %s has no column "%s"', tbl, col),
			HINT = format('Give the name in its exact case, without double quotes: one of %s.',
				(SELECT string_agg(quote_literal(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
	ELSIF target.old_layout = layout::text AND target.attlen = 8 THEN
		RETURN;
	ELSIF target.old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, target.old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF target.attinhcount > 0 THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is inherited', label),
			HINT = 'Convert the topmost parent table, which converts this one too.';
	ELSIF target.attgenerated <> '' THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is a generated column', label),
			HINT = 'Run ALTER TABLE ... DROP EXPRESSION first.';
	ELSIF NOT EXISTS (
		SELECT FROM pg_type WHERE oid = target.atttypid AND coalesce(nullif(typbasetype, 0), oid)
			= ANY (ARRAY['smallint', 'int', 'bigint', home || '.snowflake_id']::regtype[]))
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('column %s has type %s, which is not an integer', label, target.atttypid::regtype),
			HINT = 'Change its type to bigint first, or add a bigint column and convert that.';
	END IF;

	IF NOT dry_run THEN
		EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tbl);
	END IF;

	WITH RECURSIVE below (rel) AS (
		SELECT tbl::oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = rel)
	SELECT array_agg(rel) INTO family FROM below;

	identities := ARRAY(
		SELECT objid FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
		WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
			AND attrelid = ANY (family) AND attname = col);

	-- Ids flow down foreign keys, and a column has one type throughout a hierarchy.
	WITH RECURSIVE reached (rel, name) AS (
		SELECT tbl::oid, col COLLATE "C"
		UNION
		SELECT next.* FROM reached, LATERAL (
			SELECT conrelid, referring.attname
			FROM pg_constraint, unnest(confkey, conkey) AS pair (referred, refers),
				pg_attribute referred, pg_attribute referring
			WHERE confrelid = rel
				AND (referred.attrelid, referred.attnum, referred.attname) = (rel, pair.referred, name)
				AND (referring.attrelid, referring.attnum) = (conrelid, pair.refers)
			UNION ALL
			SELECT attrelid, attname
			FROM pg_inherits JOIN pg_attribute ON attrelid IN (inhrelid, inhparent)
			WHERE rel IN (inhrelid, inhparent) AND attname = name) next)
	SELECT array_agg(a) INTO narrow
	FROM reached JOIN pg_attribute a ON (attrelid, attname) = (rel, name)
	WHERE attlen IN (2, 4);

	WITH widened AS (
		SELECT *, format('%s.%I', attrelid::regclass, attname) AS name FROM unnest(narrow)),
	obstacle (fact, way_out) AS (
		SELECT format('%s depends on %s', pg_describe_object(classid, objid, 0), name),
			'Drop what depends on a column, convert, and create it again.'
		FROM widened JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
		WHERE refclassid = 'pg_class'::regclass AND classid = ANY (
			'{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[])
		UNION
		SELECT format('generated %s depends on %s', pg_describe_object(refclassid, adrelid, adnum), name),
			'Drop what depends on a column, convert, and create it again.'
		FROM widened JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
			JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
		WHERE refclassid = 'pg_class'::regclass AND adnum <> attnum
		UNION
		SELECT format('%s is in a partition key', name),
			'Copy the rows into a new table with a bigint partition key, and convert then.'
		FROM widened JOIN pg_depend ON (objid, objsubid) = (attrelid, attnum)
		WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
		UNION
		SELECT format('%s has domain %s', name, atttypid::regtype),
			'Change such a column to bigint, or to a domain over bigint, first.'
		FROM widened WHERE atttypid NOT IN ('smallint'::regtype, 'int'::regtype)
		UNION
		SELECT format('%s belongs to a table of type %s', name, reloftype::regtype),
			'Run ALTER TABLE ... NOT OF first.'
		FROM widened JOIN pg_class c ON c.oid = attrelid WHERE reloftype <> 0
		UNION
		SELECT format('%s.%I stores rows of %s', stored.attrelid::regclass, stored.attname, typrelid::regclass),
			'Change a column that stores a table''s rows to another type first.'
		FROM widened JOIN pg_type t ON typrelid = widened.attrelid
			JOIN pg_attribute stored ON stored.atttypid IN (t.oid, typarray)
			JOIN pg_class c ON c.oid = stored.attrelid AND relkind IN ('r', 'p', 'm')
		UNION
		SELECT format('%s depends on identity sequence %s',
				pg_describe_object(classid, objid, 0), refobjid::regclass),
			'Drop what depends on an identity''s sequence, or point it at another one.'
		FROM pg_depend
		WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (identities)
			AND classid <> 'pg_attrdef'::regclass
		UNION
		SELECT format('%s belongs to role %s', oid::regclass, relowner::regrole),
			'Convert as a role that has the rights of every table''s owner.'
		FROM pg_class
		WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (
			SELECT unnest(family) UNION SELECT attrelid FROM widened UNION
			SELECT adrelid FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
			WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (identities)))
	SELECT string_agg(replace(fact, 'rule _RETURN on ', ''), E'\n' ORDER BY fact COLLATE "C"),
		string_agg(DISTINCT way_out COLLATE "C", E'\n')
	INTO obstacles, ways_out FROM obstacle;
	IF obstacles IS NOT NULL THEN
		RAISE feature_not_supported USING MESSAGE = format('cannot convert column %s', label),
			DETAIL = obstacles, HINT = ways_out;
	END IF;

	-- Drawing an id also proves that inserts will work.  A dry run draws none.
	EXECUTE format('SELECT max(%I)::bigint FROM %s', col, tbl) INTO highest;
	EXECUTE format(CASE WHEN dry_run THEN 'SELECT %s.snowflake_max_id(clock_timestamp(), $1)'
		ELSE 'SELECT %s.snowflake_nextval($1, NULL::int)' END, home) INTO next_id USING layout;
	IF highest >= next_id THEN
		EXECUTE format($q$
			SELECT string_agg(preset::text, ', ') FROM unnest($1::%1$s.snowflake_layout[]) preset
			WHERE %1$s.snowflake_max_id(clock_timestamp(), preset) >= $2$q$, home)
			INTO fitting USING '{standard, twitter, discord, instagram, sonyflake, sonyflake_v2,
				mastodon, pgedge, js53}', highest;
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('column %s has id %s, above what layout "%s" would issue now', label, highest, layout),
			DETAIL = 'New ids would sort before it, and could one day collide with it.',
			HINT = coalesce('These presets would fit: ' || fitting || '.',
				'No preset would fit. Use a custom layout with an earlier epoch, or renumber the highest rows.');
	END IF;

	IF target.attidentity = 'a' THEN
		RAISE WARNING 'column % loses GENERATED ALWAYS', label USING
			DETAIL = 'A default does not stop INSERT or UPDATE from giving an id of its own.',
			HINT = 'To forbid that, grant INSERT and UPDATE on the other columns only.';
	END IF;

	FOR seq IN
		WITH key AS (
			SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = ANY (family) AND attname = col),
		defaults AS (
			SELECT refobjid AS seqrelid, adrelid, attname, pg_get_expr(adbin, adrelid) AS expression,
				(adrelid, adnum) IN (TABLE key) AS ours
			FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE refclassid = 'pg_class'::regclass),
		owned AS (
			SELECT objid AS seqrelid, refobjid::regclass AS holder FROM pg_depend
			WHERE classid = 'pg_class'::regclass AND refclassid = classid
				AND (refobjid, refobjsubid) IN (TABLE key))
		SELECT s.*, seqrelid::regclass AS name, holder, relnamespace, relowner, relacl, others.*
		FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid LEFT JOIN owned USING (seqrelid),
			LATERAL (
				SELECT string_agg(format('%s.%I', adrelid::regclass, attname), ', '
						ORDER BY adrelid, attname) AS sharers,
					array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', adrelid::regclass,
						attname, expression) || no_rewrite ORDER BY adrelid, attname) AS rebinding
				FROM defaults d WHERE d.seqrelid = s.seqrelid AND NOT ours) others
		WHERE holder IS NOT NULL OR seqrelid IN (SELECT seqrelid FROM defaults WHERE ours)
		ORDER BY seqrelid
	LOOP
		IF seq.sharers IS NOT NULL THEN
			RAISE NOTICE 'sequence % is kept for %', seq.name, seq.sharers USING
				DETAIL = format('It will no longer supply %s.', label);
		END IF;

		IF seq.seqrelid <> ALL (identities) THEN
			-- Functions may use it by name, so it stays.  Tools must not take it for the column's.
			IF seq.holder IS NOT NULL THEN
				steps := steps || format(
					'ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', seq.name);
			END IF;
			CONTINUE;
		END IF;

		-- An identity takes its sequence with it, so the sharers get a copy of the same name.
		IF seq.sharers IS NOT NULL THEN
			steps := steps || ARRAY[
				format('ALTER SEQUENCE %s RENAME TO %I', seq.name, 'snowflake_old_' || seq.seqrelid) || no_rewrite,
				format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s;',
					seq.name, seq.seqtypid::regtype, seq.seqincrement, seq.seqmin, seq.seqmax, seq.seqstart,
					seq.seqcache, CASE WHEN seq.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
				format('SELECT pg_catalog.setval(%L, last_value, is_called) FROM %s.%I;',
					seq.name, seq.relnamespace::regnamespace, 'snowflake_old_' || seq.seqrelid),
				format('ALTER SEQUENCE %s OWNER TO %s', seq.name, seq.relowner::regrole) || no_rewrite]
				|| ARRAY(
					SELECT format('GRANT %s ON SEQUENCE %s TO %s%s;', privilege_type, seq.name,
						CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
						CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
					FROM aclexplode(seq.relacl) WHERE grantee <> seq.relowner)
				|| seq.rebinding;
		END IF;
		steps := steps || (format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', seq.holder, col) || no_rewrite);
	END LOOP;

	-- One statement a table, so one rewrite.  Partitions and children follow their parent.
	steps := steps || ARRAY(
		SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
			attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
		FROM unnest(narrow) WHERE attinhcount = 0
		GROUP BY attrelid ORDER BY attrelid <> tbl, attrelid);
	steps := steps || (format(
		'ALTER TABLE %1$s ALTER COLUMN %2$I SET DEFAULT %3$s.snowflake_nextval(%4$L::%3$s.snowflake_layout)',
		tbl, col, home, layout) || no_rewrite);

	FOREACH step IN ARRAY steps LOOP
		IF NOT dry_run THEN
			EXECUTE step;
		END IF;
		RETURN NEXT step;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_convert IS
	'move a column to snowflake ids, keeping those it has, and list the statements';
