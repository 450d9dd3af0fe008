-- The first part of the install script, and of the update script.

\echo Use "CREATE EXTENSION snowflake" or "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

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
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout)
	IS 'implementation of = operator';
COMMENT ON FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout)
	IS 'implementation of <> operator';
COMMENT ON OPERATOR = (snowflake_layout, snowflake_layout) IS 'equal';
COMMENT ON OPERATOR <> (snowflake_layout, snowflake_layout) IS 'not equal';
COMMENT ON CAST (text AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON FUNCTION snowflake_layout_info(snowflake_layout)
	IS 'the fields, capacity and lifetime of a layout';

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

COMMENT ON FUNCTION snowflake_nextval_support(internal) IS 'planner support for COPY';
COMMENT ON FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal)
	IS 'what COPY calls in place of snowflake_nextval';
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout, int) IS 'a new id';
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout, int) IS 'n new ids, increasing';
COMMENT ON FUNCTION snowflake_currval() IS 'the last id that this session generated';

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
CREATE CAST (int AS snowflake_id) WITH FUNCTION snowflake_id_from_int(int) AS IMPLICIT;
CREATE CAST (smallint AS snowflake_id) WITH FUNCTION snowflake_id_from_smallint(smallint)
	AS IMPLICIT;
CREATE CAST (numeric AS snowflake_id) WITH FUNCTION snowflake_id_from_numeric(numeric)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS numeric) WITH FUNCTION snowflake_id_to_numeric(snowflake_id)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS int) WITH FUNCTION snowflake_id_to_int(snowflake_id) AS ASSIGNMENT;
CREATE CAST (text AS snowflake_id) WITH INOUT AS ASSIGNMENT;
CREATE CAST (varchar AS snowflake_id) WITH INOUT AS ASSIGNMENT;

COMMENT ON TYPE snowflake_id IS 'a bigint that JSON functions write as a string';
COMMENT ON FUNCTION snowflake_id_in(cstring) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_out(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_recv(internal) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_send(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_from_int(int) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_smallint(smallint) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_numeric(numeric) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_numeric(snowflake_id) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_int(snowflake_id) IS 'implementation of a cast';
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

CREATE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_reset_mark() FROM PUBLIC;

COMMENT ON SEQUENCE snowflake_mark IS 'a Unix time in ns, past every id committed in this database';
COMMENT ON FUNCTION snowflake_reset_mark()
	IS 'accept the clock, and give up marks that are ahead of it';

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

COMMENT ON FUNCTION snowflake_status(snowflake_layout, int)
	IS 'the state of the generator, for a layout and shard';
COMMENT ON FUNCTION snowflake_backends() IS 'the rows of view snowflake_backends';
COMMENT ON VIEW snowflake_status IS 'the state of the generator, for snowflake_nextval()';
COMMENT ON VIEW snowflake_backends IS 'what each backend has generated';

-- snowflake_check(), and the parts of it that are in C.

CREATE FUNCTION snowflake_internal_server_problems() RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE ROWS 1;
CREATE FUNCTION snowflake_internal_call_problems(snowflake_layout, int) RETURNS TABLE (severity text, problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE ROWS 1;
CREATE FUNCTION snowflake_internal_time_ahead(regclass, name) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE FUNCTION snowflake_internal_forgotten(regclass) RETURNS TABLE (problem text, hint text)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE ROWS 1;

CREATE FUNCTION snowflake_check() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
BEGIN
	RETURN QUERY EXECUTE format($q$
		WITH col AS MATERIALIZED (
			SELECT c.*, tbl || '.' || quote_ident(col) AS name, layout::text AS layout_name, attnum, atttypid, attlen, attinhcount
			FROM %1$s.snowflake_columns c JOIN pg_attribute ON (attrelid, attname) = (tbl, col)),
		-- What a partition merely inherits is reported for its parent.
		calls AS (
			SELECT layout_name, shard, array_agg(name) AS names FROM col
			WHERE source = 'default' AND NOT EXISTS (
				SELECT FROM pg_inherits JOIN col parent ON parent.tbl = inhparent
				WHERE inhrelid = col.tbl AND (parent.col, parent.layout_name, coalesce(parent.shard, -1))
					= (col.col, col.layout_name, coalesce(col.shard, -1)))
			GROUP BY 1, 2
			UNION ALL
			SELECT 'standard', NULL, '{server}' WHERE NOT EXISTS (SELECT FROM col WHERE source = 'default'))

		SELECT severity, 'server', problem, hint FROM %1$s.snowflake_internal_server_problems()
		UNION
		-- A warning about a call concerns the server, whichever column makes it.
		SELECT severity, unnest(CASE severity WHEN 'error' THEN names ELSE '{server}' END), problem, hint
		FROM calls, %1$s.snowflake_internal_call_problems(layout_name::%1$s.snowflake_layout, shard)
		UNION
		SELECT 'warning', unnest(names), format('layout "%%s" ends at %%s', layout_name, expires_at),
			'Plan the move to a layout that ends later.'
		FROM calls, %1$s.snowflake_layout_info(layout_name::%1$s.snowflake_layout)
		WHERE expires_at BETWEEN now() AND now() + interval '2 years'
		UNION
		SELECT 'error', name, format('type %%s is too narrow for ids of layout "%%s"', atttypid::regtype, layout_name),
			'Run snowflake_convert() on the key, which widens the columns that refer to it.'
		FROM col WHERE attinhcount = 0
			AND CASE WHEN attlen IN (2, 4) THEN %1$s.snowflake_max_id('infinity', layout) >> (8 * attlen - 1) > 0 END
		UNION
		SELECT 'warning', name, format('the column has an id whose time is %%s', ahead),
			'New ids sort before it, and can one day collide with it. Find out where it came from, and give such rows new ids.'
		FROM col, %1$s.snowflake_internal_time_ahead(tbl, col) ahead WHERE source = 'default' AND ahead IS NOT NULL
		UNION
		SELECT 'warning', tbl::text, problem, hint
		FROM (SELECT DISTINCT tbl FROM col) tables, %1$s.snowflake_internal_forgotten(tbl)
		UNION
		SELECT p.* FROM col JOIN pg_partitioned_table ON (partrelid, partattrs[0]) = (tbl, attnum),
			%1$s.snowflake_internal_partition_problems(partrelid::regclass, layout) p
		WHERE partstrat = 'r' AND partnatts = 1 AND attlen = 8
		UNION
		SELECT * FROM %1$s.snowflake_internal_privilege_problems()
		ORDER BY 1, 2, 3$q$, home);
END
$$;

COMMENT ON FUNCTION snowflake_internal_server_problems() IS 'internal: what is wrong with the server';
COMMENT ON FUNCTION snowflake_internal_call_problems(snowflake_layout, int) IS 'internal: what is wrong with a layout and shard';
COMMENT ON FUNCTION snowflake_internal_time_ahead(regclass, name) IS 'internal: the time of an id that is ahead of the clock';
COMMENT ON FUNCTION snowflake_internal_forgotten(regclass) IS 'internal: forgotten layouts in the definition of a table';
COMMENT ON FUNCTION snowflake_check() IS 'what is wrong, or soon will be; no rows if all is well';

-- For snowflake_check(): is a table about to run out of partitions?  It is if
-- less is left than its last partition spans, and less than three days.

CREATE FUNCTION snowflake_internal_partition_problems(parent regclass, layout snowflake_layout)
	RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	has_default boolean := (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent);
	id_now bigint;
	three_days bigint;
	ahead int8range;	-- the covered ids from now on
	span numeric;
	last_end bigint;
	ends_at timestamptz;
BEGIN
	-- Under a parent that is split by range itself, this may be a part that is long past.
	IF EXISTS (SELECT FROM pg_partition_ancestors(parent) JOIN pg_partitioned_table ON partrelid = relid
		WHERE relid <> parent AND partstrat = 'r')
	THEN
		RETURN;
	END IF;

	EXECUTE format($q$
		WITH bounds AS (SELECT * FROM %1$s.snowflake_internal_partition_bounds($1))
		SELECT id, %1$s.snowflake_min_id(now() + interval '72 hours', $2) - id, ahead,
			(SELECT high::numeric - low FROM bounds WHERE high = upper(ahead)), (SELECT max(high) FROM bounds)
		FROM %1$s.snowflake_min_id(now(), $2) id
			LEFT JOIN unnest((SELECT range_agg(int8range(low, high)) FROM bounds)) ahead ON ahead @> id$q$, home)
		INTO id_now, three_days, ahead, span, last_end USING parent, layout;

	-- So may one of a list, as of years.  If it ended days ago, it has been reported for long enough.
	IF ahead IS NULL AND last_end < id_now - three_days AND (SELECT relispartition FROM pg_class WHERE oid = parent) THEN
		RETURN;
	END IF;

	object := parent;
	hint := 'Run snowflake_create_partitions(), and see that a scheduler does.';
	IF ahead IS NULL THEN
		severity := CASE WHEN has_default THEN 'warning' ELSE 'error' END;
		problem := CASE WHEN has_default THEN 'new ids go to the default partition' ELSE 'no partition takes new ids' END;
		RETURN NEXT;
	ELSIF upper(ahead) - id_now < least(span, three_days) THEN
		EXECUTE format('SELECT %s.snowflake_timestamp($1, $2)', home) INTO ends_at USING upper(ahead), layout;
		severity := 'warning';
		problem := format('the partitions run out at %s', ends_at);
		RETURN NEXT;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_partition_problems(regclass, snowflake_layout)
	IS 'internal: whether a table is about to run out of partitions';

-- For snowflake_check(): rights that GRANT ... ON ALL FUNCTIONS or SEQUENCES
-- hands out with the rest, and with which a role can cause duplicates or an outage.

CREATE FUNCTION snowflake_internal_privilege_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH home AS (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake'),
	guarded (kind, name, acl) AS (
		SELECT 'FUNCTION', oid::regprocedure::text, proacl FROM pg_proc
		WHERE proname IN ('snowflake_reset_mark', 'snowflake_accept_copy') AND pronargs = 0 AND pronamespace = (TABLE home)
		UNION ALL
		SELECT 'SEQUENCE', oid::regclass::text, relacl FROM pg_class
		WHERE relname = 'snowflake_mark' AND relnamespace = (TABLE home)),
	held AS (
		SELECT kind, name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
			string_agg(privilege_type, ', ' ORDER BY privilege_type) AS rights
		FROM guarded, aclexplode(acl)
		WHERE privilege_type <> 'SELECT' AND grantee NOT IN (SELECT oid FROM pg_roles WHERE rolsuper)
			AND (kind = 'FUNCTION' OR grantee NOT IN (
				'pg_database_owner'::regrole, (SELECT datdba FROM pg_database WHERE datname = current_database())))
		GROUP BY 1, 2, 3)
	SELECT 'warning', name, format('%s has %s on it', role, rights),
		format('REVOKE %s ON %s %s FROM %s;', rights, kind, name, role)
	FROM held
$$;

COMMENT ON FUNCTION snowflake_internal_privilege_problems() IS 'internal: rights that ordinary roles should not have';

-- The leased shards.  Their holders' names are not for every role.

CREATE FUNCTION snowflake_claims(OUT shard int, OUT holder text, OUT ends_at timestamptz, OUT is_ours boolean)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE VIEW snowflake_claims AS SELECT * FROM snowflake_claims();

REVOKE ALL ON FUNCTION snowflake_claims() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_claims() TO pg_monitor;
GRANT SELECT ON snowflake_claims TO pg_monitor;

COMMENT ON FUNCTION snowflake_claims() IS 'the rows of view snowflake_claims';
COMMENT ON VIEW snowflake_claims IS 'the leased shards that are taken, as this server last saw them';

-- The columns that have a layout

-- It may start a subtransaction, which a parallel query cannot.
CREATE FUNCTION snowflake_columns(tbl regclass, col name,
	OUT layout snowflake_layout, OUT shard int, OUT source text)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL UNSAFE ROWS 1;

-- The function's arguments come from both catalogs, so that it is called only
-- for the rows that pass the conditions on both.
CREATE VIEW snowflake_columns AS
	SELECT c.oid::regclass AS tbl, a.attname AS col, l.layout, l.shard, l.source
	FROM pg_catalog.pg_class c
		JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid,
		snowflake_columns(c.oid::regclass, a.attname) l
	WHERE c.relkind IN ('r', 'p', 'f') AND a.attnum > 0 AND NOT a.attisdropped
		AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace);
GRANT SELECT ON snowflake_columns TO PUBLIC;

COMMENT ON FUNCTION snowflake_columns(regclass, name)
	IS 'the row of view snowflake_columns for one column';
COMMENT ON VIEW snowflake_columns IS 'the columns that have a layout, by default or by foreign key';

-- The ids that the columns hold already: new ones must exceed them, and their
-- owner should know what times they will read as.

CREATE FUNCTION snowflake_internal_check_ids(keys pg_attribute[], layout snowflake_layout, dry_run boolean)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	key pg_attribute;
	label text;
	lowest bigint;
	highest bigint;
	epoch timestamptz;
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
			EXECUTE format('SELECT %s.snowflake_nextval($1, NULL::int)', home) INTO next_id USING layout;
		ELSIF next_id IS NULL OR highest >= next_id THEN
			EXECUTE format($q$
				SELECT %1$s.snowflake_max_id(clock_timestamp() + coalesce(drift, '0') + tick, $1)
				FROM %1$s.snowflake_status($1, NULL::int), %1$s.snowflake_layout_info($1)$q$, home)
				INTO next_id USING layout;
		END IF;
		IF highest >= next_id THEN
			EXECUTE format($q$
				SELECT string_agg(preset::text, ', ') FROM %1$s.snowflake_internal_presets() preset
				WHERE %1$s.snowflake_max_id(clock_timestamp(), preset) >= $1$q$, home) INTO fitting USING highest;
			RAISE numeric_value_out_of_range USING
				MESSAGE = format('column %s has id %s, above what layout "%s" would issue now', label, highest, layout),
				DETAIL = 'New ids would sort before it, and could one day collide with it.',
				HINT = coalesce('These presets would fit: ' || fitting || '.',
					'No preset would fit. Use a custom layout with an earlier epoch, or renumber the highest rows.');
		END IF;

		CONTINUE WHEN highest IS NULL OR highest < 0;
		EXECUTE format('SELECT epoch, %1$s.snowflake_timestamp($2, $1), %1$s.snowflake_timestamp($3, $1)
			FROM %1$s.snowflake_layout_info($1)', home) INTO epoch, earliest, latest USING layout, greatest(lowest, 0), highest;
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

CREATE FUNCTION snowflake_internal_presets() RETURNS SETOF snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean)
	IS 'internal: judge the existing ids of columns that are to be converted';
COMMENT ON FUNCTION snowflake_internal_presets() IS 'internal: the presets';

-- The columns that a conversion is asked for.

CREATE FUNCTION snowflake_internal_serial_keys(schema regnamespace, layout snowflake_layout,
	OUT tbls regclass[], OUT cols name[])
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF num_nulls(schema, layout) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'schema and layout must not be null',
			HINT = 'Name the schema, as in snowflake_convert_schema(''public'').';
	END IF;

	-- A dump may have lost a serial's ownership of its sequence, so go by the default.
	SELECT array_agg(c.oid::regclass ORDER BY relname), array_agg(attname ORDER BY relname) INTO tbls, cols
	FROM pg_class c
		JOIN pg_index ON indrelid = c.oid AND indisprimary AND indnkeyatts = 1
		JOIN pg_attribute ON (attrelid, attnum) = (c.oid, indkey[0])
		LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
	WHERE relnamespace = schema AND attinhcount = 0 AND attlen IN (2, 4, 8)
		AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')
		AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) IN (
			SELECT format('nextval(%L::regclass)', refobjid::regclass) FROM pg_depend
			WHERE (classid, objid, refclassid) = (d.tableoid, d.oid, c.tableoid)));
END
$$;

-- Checks one column, and settles its layout.  "generates": its default is ours already.
CREATE FUNCTION snowflake_internal_key(tbl regclass, col name, wanted snowflake_layout, dry_run boolean)
	RETURNS TABLE (key pg_attribute, layout snowflake_layout, generates boolean)
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	label text := format('%s.%s', tbl, quote_ident(col));
	old_layout text;
BEGIN
	IF num_nulls(tbl, col, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, column and dry_run must not be null',
			HINT = 'Name the table and the column, as in snowflake_convert(''posts'', ''id'').';
	ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl),
			HINT = 'Convert the table that stores the ids.';
	ELSIF NOT dry_run THEN
		-- This holds off other DDL.  Readers and writers carry on until the first step.
		EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
	END IF;

	SELECT * INTO key FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
	IF NOT FOUND THEN
		RAISE undefined_column USING MESSAGE = format('table %s has no column "%s"', tbl, col),
			HINT = format('Give the name in its exact case, without double quotes: one of %s.',
				(SELECT string_agg(quote_literal(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
	END IF;

	EXECUTE format('SELECT layout::text, source = ''default'' FROM %s.snowflake_columns($1, $2)', home)
		INTO old_layout, generates USING tbl, col;
	generates := generates IS TRUE;
	layout := coalesce(wanted::text, old_layout, 'standard');

	IF old_layout <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already has layout "%s", not "%s"', label, old_layout, layout),
			HINT = 'Another layout would misread the times of its ids. To change it anyway, drop the column''s default first.';
	ELSIF generates AND key.attlen = 8 THEN
		NULL;
	ELSIF NOT generates AND EXISTS (
		SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
			JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
		WHERE (adrelid, adnum) = (tbl, key.attnum) AND prosrc = 'snowflake_nextval')
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('column %s already draws snowflake ids, in a layout that cannot be told from its default', label),
			HINT = 'To replace that default, drop it first, and pass the layout of the existing ids.';
	ELSIF key.attinhcount > 0 THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is inherited', label),
			HINT = 'Convert the topmost parent table, which converts this one too.';
	ELSIF key.attgenerated <> '' THEN
		RAISE wrong_object_type USING MESSAGE = format('column %s is a generated column', label),
			HINT = 'Run ALTER TABLE ... DROP EXPRESSION first.';
	ELSIF NOT EXISTS (
		SELECT FROM pg_type WHERE oid = key.atttypid AND coalesce(nullif(typbasetype, 0), oid)
			= ANY (ARRAY['smallint', 'int', 'bigint', home || '.snowflake_id']::regtype[]))
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('column %s has type %s, which is not an integer', label, key.atttypid::regtype),
			HINT = 'Change its type to bigint first, or add a bigint column and convert that.';
	END IF;
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_serial_keys(regnamespace, snowflake_layout)
	IS 'internal: the serial and identity primary keys of a schema';
COMMENT ON FUNCTION snowflake_internal_key(regclass, name, snowflake_layout, boolean)
	IS 'internal: check a column that is to be converted';

-- What stands in the way of a conversion, each with its way out.

-- "family" is the keys that get a new default, with their inherited copies.
CREATE FUNCTION snowflake_internal_obstacles(family pg_attribute[], narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH widened AS (
		SELECT attrelid, attnum, atttypid, format('%s.%I', attrelid::regclass, attname) AS name FROM unnest(narrow)),
	users AS (
		SELECT * FROM widened, LATERAL (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum) OFFSET 0) d),
	-- What uses the sequences that DROP IDENTITY will remove.
	identity_users AS (
		SELECT d.* FROM unnest(family), LATERAL (
			SELECT user_of.classid, user_of.objid, user_of.refobjid
			FROM pg_depend identity JOIN pg_depend user_of
				ON (user_of.refclassid, user_of.refobjid) = (identity.classid, identity.objid)
			WHERE (identity.refclassid, identity.refobjid, identity.refobjsubid) = ('pg_class'::regclass, attrelid, attnum)
				AND identity.classid = identity.refclassid AND identity.deptype = 'i' OFFSET 0) d)
	SELECT format('%s depends on %s', pg_describe_object(classid, objid, 0), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users
	WHERE classid = ANY ('{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[])
		AND (classid, objid) NOT IN (SELECT r.tableoid, r.oid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v)
	UNION
	SELECT format('generated %s depends on %s', pg_describe_object('pg_class'::regclass, adrelid, adnum), name),
		'Drop what depends on a column, convert, and create it again.'
	FROM users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid) WHERE adnum <> attnum
	UNION
	SELECT format('%s is in a partition key', name),
		'Copy the rows into a new table with a bigint partition key, and convert then.'
	FROM widened, LATERAL (
		SELECT FROM pg_depend WHERE (classid, objid, objsubid) = ('pg_class'::regclass, attrelid, attnum)
			AND refclassid = classid AND deptype = 'i' OFFSET 0) d
	UNION
	-- The server builds such an index again from the parent's, and forgets what it was for.
	SELECT format('%s is in a partition''s replica identity', name),
		'In one transaction: set such a partition''s REPLICA IDENTITY to FULL, convert, and set it back.'
	FROM widened JOIN pg_index ON indrelid = attrelid AND attnum = ANY (indkey) JOIN pg_class i ON i.oid = indexrelid
	WHERE indisreplident AND relispartition
	UNION
	SELECT format('%s has domain %s', name, atttypid::regtype),
		'Change such a column to bigint, or to a domain over bigint, first.'
	FROM widened WHERE atttypid NOT IN ('smallint'::regtype, 'int'::regtype)
	UNION
	SELECT format('%s belongs to a table of type %s', name, reloftype::regtype), 'Run ALTER TABLE ... NOT OF first.'
	FROM widened JOIN pg_class c ON c.oid = attrelid WHERE reloftype <> 0
	UNION
	SELECT format('%s.%I stores rows of %s', objid::regclass, attname, typrelid::regclass),
		'Change a column that stores a table''s rows to another type first.'
	FROM widened JOIN pg_type t ON t.oid = (SELECT reltype FROM pg_class WHERE oid = attrelid), LATERAL (
		SELECT objid, attname FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
			JOIN pg_attribute a ON (a.attrelid, a.attnum) = (objid, objsubid)
		WHERE refclassid = t.tableoid AND refobjid IN (t.oid, typarray) AND relkind IN ('r', 'p', 'm') OFFSET 0) stored
	UNION
	SELECT format('%s depends on identity sequence %s', pg_describe_object(classid, objid, 0), refobjid::regclass),
		'Drop what depends on an identity''s sequence, or point it at another one.'
	FROM identity_users WHERE classid <> 'pg_attrdef'::regclass
	UNION
	SELECT format('%s belongs to role %s', oid::regclass, relowner::regrole),
		'Convert as a role that has the rights of every table''s owner.'
	FROM pg_class
	WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (
		SELECT attrelid FROM unnest(family) UNION SELECT attrelid FROM widened UNION SELECT unnest(views)::oid UNION
		SELECT adrelid FROM identity_users JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid))
$$;

-- What would not survive dropping these views and creating them again.
CREATE FUNCTION snowflake_internal_view_obstacles(views regclass[]) RETURNS TABLE (fact text, way_out text)
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH view AS (
		SELECT c.*, pg_describe_object(c.tableoid, c.oid, 0) AS name FROM unnest(views) v JOIN pg_class c ON c.oid = v),
	users AS (
		SELECT name, d.*, CASE classid
			WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
			WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
			WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid FROM pg_attrdef WHERE oid = objid)
			WHEN 'pg_class'::regclass THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = objid), objid)
			END AS part_of
		FROM view, LATERAL (VALUES ('pg_class'::regclass, view.oid), ('pg_type', reltype),
				('pg_type', (SELECT typarray FROM pg_type WHERE oid = reltype))) AS target (catalog, object),
			LATERAL (SELECT * FROM pg_depend WHERE (refclassid, refobjid) = (catalog, object) AND deptype <> 'i' OFFSET 0) d),
	fact (text) AS (
		SELECT format('%s depends on %s', pg_describe_object(classid, objid, objsubid), name)
		FROM users WHERE coalesce(part_of, 0) NOT IN (SELECT oid FROM view)
		UNION
		SELECT format('%s belongs to %s', name, pg_describe_object(refclassid, refobjid, 0))
		FROM view JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, view.oid) WHERE deptype IN ('e', 'x')
		UNION
		SELECT name || ' has a security label' FROM view
		JOIN pg_seclabel ON (classoid, objoid) = ('pg_class'::regclass, view.oid)
		UNION
		SELECT name || ' is temporary' FROM view WHERE relpersistence = 't'
		UNION
		SELECT format('%s has a privilege that role %s passed on', name, grantor::regrole)
		FROM view, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = view.oid) list (acl),
			aclexplode(acl)
		WHERE grantor <> relowner
		UNION
		SELECT format('%s is in a schema where its owner may not create it', name) FROM view
		WHERE NOT has_schema_privilege(relowner, relnamespace, 'CREATE') AND current_setting('is_superuser') = 'off')
	SELECT text, 'Drop such a view yourself, convert, and create it again.' FROM fact
$$;

COMMENT ON FUNCTION snowflake_internal_obstacles(pg_attribute[], pg_attribute[], regclass[])
	IS 'internal: what keeps columns from being converted';
COMMENT ON FUNCTION snowflake_internal_view_obstacles(regclass[])
	IS 'internal: what keeps views from being created again';

-- What a conversion reaches.  Each step from one object to the next is a look-up
-- by index, which OFFSET 0 keeps the planner from turning into a scan.

-- The columns that must be widened.  Ids flow down foreign keys, and a column has
-- one type throughout a hierarchy.
CREATE FUNCTION snowflake_internal_narrow(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE reached (rel, num, name) AS (
		SELECT attrelid, attnum, attname FROM unnest(keys)
		UNION
		SELECT a.attrelid, a.attnum, a.attname
		FROM reached, LATERAL (
				SELECT conrelid, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, refers))
				FROM pg_depend, LATERAL (SELECT * FROM pg_constraint WHERE oid = objid OFFSET 0) c,
					unnest(confkey, conkey) AS pair (referred, refers)
				WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, num)
					AND classid = 'pg_constraint'::regclass AND (confrelid, referred) = (rel, num)
				UNION ALL SELECT inhrelid, name FROM pg_inherits WHERE inhparent = rel
				UNION ALL SELECT inhparent, name FROM pg_inherits WHERE inhrelid = rel) next (rel, name),
			LATERAL (SELECT * FROM pg_attribute WHERE (attrelid, attname) = (next.rel, next.name) OFFSET 0) a)
	SELECT ARRAY(
		SELECT a FROM reached,
			LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attnum) = (rel, num) AND attlen IN (2, 4) OFFSET 0) found)
$$;

-- The views that use those columns, or such views, each after all that it uses.
-- The bound on the depth only ends a cycle of views.
CREATE FUNCTION snowflake_internal_views(narrow pg_attribute[]) RETURNS regclass[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE used (rel, num, depth) AS (
		SELECT attrelid, attnum, 0 FROM unnest(narrow)
		UNION
		SELECT ev_class, NULL::smallint, depth + 1
		FROM used, LATERAL (
				SELECT objid FROM pg_depend
				WHERE (refclassid, refobjid, classid) = ('pg_class'::regclass, rel, 'pg_rewrite'::regclass)
					AND (refobjsubid = num) IS NOT FALSE OFFSET 0) rule,
			LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND ev_type = '1' OFFSET 0) view
		WHERE ev_class <> rel AND depth < 1000)
	SELECT ARRAY(SELECT rel::regclass FROM used WHERE depth > 0 GROUP BY rel ORDER BY max(depth), rel)
$$;

-- These columns, and their copies in partitions and children.
CREATE FUNCTION snowflake_internal_family(keys pg_attribute[]) RETURNS pg_attribute[]
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
	WITH RECURSIVE below (rel, name) AS (
		SELECT attrelid, attname FROM unnest(keys)
		UNION
		SELECT inhrelid, name FROM below, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = rel OFFSET 0) child)
	SELECT ARRAY(
		SELECT a FROM below, LATERAL (SELECT a FROM pg_attribute a WHERE (attrelid, attname) = (rel, name) OFFSET 0) found)
$$;

COMMENT ON FUNCTION snowflake_internal_narrow(pg_attribute[]) IS 'internal: the columns that a conversion widens';
COMMENT ON FUNCTION snowflake_internal_views(pg_attribute[]) IS 'internal: the views over some columns';
COMMENT ON FUNCTION snowflake_internal_family(pg_attribute[]) IS 'internal: columns, with their inherited copies';

-- The steps that part columns from their sequences.  "family" is the keys, with
-- their inherited copies.

CREATE FUNCTION snowflake_internal_sequence_steps(family pg_attribute[]) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	no_rewrite CONSTANT text := '; -- no rewrite; ACCESS EXCLUSIVE lock';
	seq record;
	kept text[];
BEGIN
	FOR seq IN
		WITH key AS (SELECT attrelid, attnum, attname FROM unnest(family)),
		defaults AS (
			SELECT refobjid AS seqrelid, adrelid, attname, adbin, (adrelid, adnum) IN (SELECT attrelid, attnum FROM key) AS ours
			FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
				JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE refclassid = 'pg_class'::regclass AND refobjsubid = 0),
		owned AS (
			SELECT objid AS seqrelid, attrelid::regclass AS holder, attname AS col, deptype = 'i' AS is_identity
			FROM key JOIN pg_depend ON (refobjid, refobjsubid) = (attrelid, attnum)
			WHERE classid = 'pg_class'::regclass AND refclassid = classid),
		others AS (
			SELECT seqrelid, string_agg(format('%s.%I', adrelid::regclass, attname), ', ' ORDER BY adrelid, attname) AS sharers,
				array_agg(format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', adrelid::regclass,
					attname, pg_get_expr(adbin, adrelid)) || no_rewrite ORDER BY adrelid, attname) AS rebinding
			FROM defaults WHERE NOT ours GROUP BY seqrelid)
		SELECT s.*, seqrelid::regclass AS name, holder, col, is_identity, relnamespace, relowner, relacl, sharers, rebinding
		FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid LEFT JOIN owned USING (seqrelid) LEFT JOIN others USING (seqrelid)
		WHERE holder IS NOT NULL OR seqrelid IN (SELECT seqrelid FROM defaults WHERE ours)
		ORDER BY seqrelid
	LOOP
		IF seq.sharers IS NOT NULL THEN
			RAISE NOTICE 'sequence % is kept for %', seq.name, seq.sharers USING
				DETAIL = 'It will no longer supply the converted columns.';
		END IF;
		IF seq.is_identity IS NOT TRUE OR seq.sharers IS NOT NULL THEN
			kept := array_append(kept, seq.name::text);
		END IF;

		IF seq.is_identity IS NOT TRUE THEN
			-- Functions may use it by name, so it stays.  Tools must not take it for the column's.
			IF seq.holder IS NOT NULL THEN
				RETURN NEXT format('ALTER SEQUENCE %s OWNED BY NONE; -- no rewrite; SHARE ROW EXCLUSIVE lock', seq.name);
			END IF;
			CONTINUE;
		END IF;

		-- An identity takes its sequence with it, so the sharers get a copy of the same name.
		IF seq.sharers IS NOT NULL THEN
			RETURN QUERY SELECT unnest(ARRAY[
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
				|| seq.rebinding);
		END IF;
		RETURN NEXT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', seq.holder, seq.col) || no_rewrite;
	END LOOP;

	IF kept IS NOT NULL THEN
		RAISE WARNING 'the old sequences still hand out small numbers to whoever calls them' USING
			DETAIL = format('They are %s.', array_to_string(kept, ', ')),
			HINT = 'Drop each that nothing else needs, so that such callers fail. Hibernate''s SEQUENCE strategy is one.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_sequence_steps(pg_attribute[])
	IS 'internal: the statements that part columns from their sequences';

-- The statements of a conversion, in order.

CREATE FUNCTION snowflake_internal_steps(keys pg_attribute[], narrow pg_attribute[], views regclass[],
	layout snowflake_layout) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	-- An ORM that compares defaults expects the plain call.
	argument text := CASE WHEN layout::text <> 'standard' THEN format('%L::%s.snowflake_layout', layout, home) END;
	parting text[];
	recreating text[];
BEGIN
	EXECUTE format('SELECT ARRAY(SELECT %1$s.snowflake_internal_sequence_steps(%1$s.snowflake_internal_family($1)))', home)
		INTO parting USING keys;
	EXECUTE format('SELECT ARRAY(
		SELECT step FROM unnest($1) WITH ORDINALITY v (view, place), %s.snowflake_internal_view_steps(view) WITH ORDINALITY s
		ORDER BY stage, place, s.ordinality)', home) INTO recreating USING views;

	-- The views go first, from the top.  Queries lock them in that order too, and so cannot deadlock with us.
	RETURN ARRAY(
			SELECT format('DROP RULE %I ON %s;', rulename, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite ON ev_class = view
			WHERE ev_type <> '1' ORDER BY place DESC, rulename)
		|| ARRAY(
			SELECT format('DROP %sVIEW %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
			FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC)
		|| parting
		-- One statement a table, so one rewrite.  Partitions and children follow their parent.
		|| ARRAY(
			SELECT format('ALTER TABLE %s %s; -- rewrites the table and its indexes; ACCESS EXCLUSIVE lock',
				attrelid::regclass, string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
			FROM unnest(narrow) WHERE attinhcount = 0
			GROUP BY attrelid ORDER BY attrelid NOT IN (SELECT attrelid FROM unnest(keys)), attrelid)
		|| ARRAY(
			SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.snowflake_nextval(%s); -- no rewrite; ACCESS EXCLUSIVE lock',
				attrelid::regclass, attname, home, argument)
			FROM unnest(keys))
		-- A widened column has lost its statistics.
		|| ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid IN (SELECT attrelid FROM unnest(narrow)) AND NOT relispartition AND relkind <> 'f' ORDER BY oid)
		|| recreating;
END
$$;

COMMENT ON FUNCTION snowflake_internal_steps(pg_attribute[], pg_attribute[], regclass[], snowflake_layout)
	IS 'internal: the statements of a conversion';

-- A view may stop being valid, as by passing an id to a function of an integer.
-- To learn that before any table is rewritten, create the views over empty,
-- temporary, widened copies of their tables, and roll back.  A view that fails
-- over plain copies too, as by passing on a whole row, cannot be judged so.

CREATE FUNCTION snowflake_internal_try_views(narrow pg_attribute[], views regclass[])
	RETURNS TABLE (fact text, way_out text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET client_min_messages = error
AS $$
DECLARE
	copies text[];
	widenings text[];
	openings text[];
	path text;
	tables text[];
	steps text[];
	step text;
	widen boolean;
	tried int;
	failed int;
BEGIN
	IF views = '{}' THEN
		RETURN;
	END IF;

	-- With their schemas in the path, the views name their tables bare, and so find the copies.
	SELECT 'pg_catalog, ' || string_agg(DISTINCT relnamespace::regnamespace::text, ', ') INTO path
	FROM pg_class WHERE oid IN (SELECT attrelid FROM unnest(narrow) UNION SELECT unnest(views)::oid);
	SELECT array_agg(format('CREATE TEMP TABLE %I (LIKE %s INCLUDING INDEXES)', relname, tbl)),
		array_agg(format('ALTER TABLE pg_temp.%I %s', relname, changes))
	INTO copies, widenings
	FROM (SELECT attrelid::regclass AS tbl, string_agg(format('ALTER %I TYPE bigint', attname), ', ') AS changes
			FROM unnest(narrow) GROUP BY attrelid) widened
		JOIN pg_class c ON c.oid = tbl
	WHERE tbl IN (
		SELECT refobjid FROM unnest(views) v JOIN pg_rewrite r ON ev_class = v
			JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid));
	openings := ARRAY(
		SELECT format('CREATE TEMP VIEW %I AS', (SELECT relname FROM pg_class WHERE oid = v)) FROM unnest(views) v);

	FOREACH widen IN ARRAY ARRAY[true, false] LOOP
		tried := 0;
		tables := CASE WHEN widen THEN copies || widenings ELSE copies END;
		BEGIN
			-- While this path holds, we spell out the schema of every name that we use.
			PERFORM set_config('search_path', path, true);
			steps := ARRAY(
				SELECT pg_catalog.textcat(opening, pg_catalog.pg_get_viewdef(v::pg_catalog.oid))
				FROM ROWS FROM (pg_catalog.unnest(openings), pg_catalog.unnest(views)) AS pair (opening, v));
			FOREACH step IN ARRAY tables LOOP
				EXECUTE step;
			END LOOP;
			FOREACH step IN ARRAY steps LOOP
				tried := pg_catalog.int4pl(tried, 1);
				EXECUTE step;
			END LOOP;
			tried := NULL;
			RAISE 'roll back';
		EXCEPTION
			WHEN undefined_function OR ambiguous_function OR datatype_mismatch OR cannot_coerce THEN
				IF widen AND tried > 0 THEN
					failed := tried;
					fact := format('%s would no longer be valid: %s',
						pg_describe_object('pg_class'::regclass, views[tried], 0), SQLERRM);
				END IF;
			-- Any other error says nothing about the views.  We may be on a standby, for one.
			WHEN OTHERS THEN
				NULL;
		END;
		IF failed IS NULL OR (NOT widen AND tried <= failed) THEN
			RETURN;
		END IF;
	END LOOP;
	way_out := 'Make such a view, and the functions that it calls, work with bigint first.';
	RETURN NEXT;
END
$$;

COMMENT ON FUNCTION snowflake_internal_try_views(pg_attribute[], regclass[])
	IS 'internal: the first view that widened columns would break';

-- What keeps a view that is created again from coming out as another.

-- Locks the views, from the top as queries do, so that what is then read of them
-- is current.  LOCK TABLE would refuse a materialized view.
CREATE FUNCTION snowflake_internal_hold_views(views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	isolation text := current_setting('transaction_isolation');
BEGIN
	IF views <> '{}' AND isolation NOT LIKE 'read%' THEN
		RAISE invalid_transaction_state USING
			MESSAGE = format('cannot create views again in a %s transaction', isolation),
			DETAIL = 'Changes to them since the transaction began would be undone.',
			HINT = 'Convert after BEGIN ISOLATION LEVEL READ COMMITTED.';
	END IF;
	EXECUTE format('SELECT %s.snowflake_internal_run($1, $2)', home) USING ARRAY(
		SELECT format('ALTER TABLE %s OWNER TO %s', view, relowner::regrole)
		FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class ON oid = view ORDER BY place DESC), path;
END
$$;

-- A view's text leaves out the schema of some operators, as in JOIN ... USING, and
-- the path then decides.  So add the schemas of those that the views use now, and
-- make sure afterwards that they use the same.
CREATE FUNCTION snowflake_internal_run_with_views(steps text[], views regclass[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	names text[] := views;
	operators CONSTANT text := $q$
		SELECT coalesce(array_agg(format('%s: %s', view, o.oid::regoperator)), '{}'),
			string_agg(DISTINCT oprnamespace::regnamespace::text, ', ')
		FROM unnest($1) view JOIN pg_rewrite r ON ev_class = view::regclass, LATERAL (
				SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (r.tableoid, r.oid) OFFSET 0) d
			JOIN pg_operator o ON (o.tableoid, o.oid) = (refclassid, refobjid)$q$;
	before text[];
	after text[];
	schemas text;
BEGIN
	EXECUTE operators INTO before, schemas USING names;
	EXECUTE format('SELECT %s.snowflake_internal_run($1, $2)', home) USING steps, concat_ws(', ', nullif(path, ''), schemas);
	EXECUTE operators INTO after, schemas USING names;
	IF NOT (before @> after AND before <@ after) THEN
		RAISE feature_not_supported USING MESSAGE = 'cannot convert, since views would come to use other operators',
			DETAIL = (SELECT string_agg(DISTINCT use, E'\n') FROM unnest(before || after) use WHERE use <> ALL (before) OR use <> ALL (after)),
			HINT = 'Convert under the search_path that made them. Or drop such a view yourself, convert, and create it again.';
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_hold_views(regclass[], text) IS 'internal: lock the views that are to be created again';
COMMENT ON FUNCTION snowflake_internal_run_with_views(text[], regclass[], text)
	IS 'internal: run statements that create views again';

-- The steps that create a view again as it is now.  Those of stage 1 make it and
-- give it its rights.  Those of stage 2 may need other views to exist.

CREATE FUNCTION snowflake_internal_view_steps(view regclass) RETURNS TABLE (stage int, step text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	v pg_class := (SELECT c FROM pg_class c WHERE oid = view);
	kind text := CASE v.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END;
	-- Whom ALTER DEFAULT PRIVILEGES would give rights on a new view.
	presumed oid[] := ARRAY(
		SELECT grantee FROM pg_default_acl LEFT JOIN aclexplode(defaclacl) ON true
		WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
	exact boolean := v.relacl IS NOT NULL OR cardinality(presumed) > 0;
BEGIN
	RETURN QUERY VALUES
		(1, concat_ws(' ', 'CREATE', kind, view,
			(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = v.relam),
			(SELECT 'WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
			FROM (SELECT '', v.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = v.reltoastrelid)
				lists (prefix, options), pg_options_to_table(options)),
			(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = v.reltablespace),
			'AS' || rtrim(pg_get_viewdef(view), ';'), CASE v.relkind WHEN 'm' THEN 'WITH NO DATA' END) || ';'),
		(1, format('ALTER %s %s OWNER TO %s;', kind, view, v.relowner::regrole));

	RETURN QUERY
		SELECT 1, format('REVOKE ALL ON %s FROM %s;', view,
			string_agg(DISTINCT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', '))
		FROM unnest(presumed || v.relowner) role HAVING exact;
	RETURN QUERY
		SELECT 1, format('GRANT %s ON %s TO %s%s;', string_agg(privilege_type || columns, ', '), view,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM (SELECT '', coalesce(v.relacl, acldefault('r', v.relowner)) WHERE exact
				UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = view) lists (columns, acl),
			aclexplode(acl) WITH ORDINALITY
		GROUP BY columns, grantee, is_grantable ORDER BY columns, min(ordinality);

	RETURN QUERY
		SELECT 2, format('ALTER %s %s ALTER COLUMN %I SET %s;', kind, view, attname, setting)
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
			(SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)),
			'STATISTICS ' || nullif(attstattarget, -1),
			'STORAGE ' || ('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}'::jsonb ->> nullif(attstorage, typstorage)::text),
			'COMPRESSION ' || ('{"p": "pglz", "l": "lz4"}'::jsonb ->> attcompression::text),
			-- The server keeps other entries there for itself.
			(SELECT '(' || string_agg(option, ', ') || ')' FROM unnest(attoptions) option WHERE option LIKE 'n_distinct%')]) setting
		WHERE attrelid = view AND attnum > 0 AND setting IS NOT NULL ORDER BY attnum;
	RETURN QUERY
		SELECT 2, statement || ';' FROM pg_index JOIN pg_class i ON i.oid = indexrelid, unnest(ARRAY[
			pg_get_indexdef(i.oid),
			(SELECT format('ALTER INDEX %s SET TABLESPACE %I', i.oid::regclass, spcname) FROM pg_tablespace WHERE oid = i.reltablespace),
			CASE WHEN indisclustered THEN format('ALTER %s %s CLUSTER ON %I', kind, view, i.relname) END]
			|| ARRAY(
				SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', i.oid::regclass, attnum, attstattarget)
				FROM pg_attribute WHERE attrelid = i.oid AND attstattarget >= 0)) WITH ORDINALITY AS s (statement, n)
		WHERE indrelid = view AND statement IS NOT NULL ORDER BY i.oid, n;
	RETURN QUERY SELECT 2, pg_get_triggerdef(oid) || ';' FROM pg_trigger WHERE tgrelid = view ORDER BY oid;
	RETURN QUERY SELECT 2, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = view AND ev_type <> '1' ORDER BY oid;

	RETURN QUERY
		SELECT 2, format('COMMENT ON %s %s IS %L;', CASE WHEN objsubid > 0 THEN 'COLUMN' ELSE upper(type) END, identity, description)
		FROM (SELECT v.oid, 'pg_class'::regclass::oid
				UNION ALL SELECT indexrelid, 'pg_class'::regclass FROM pg_index WHERE indrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_trigger WHERE tgrelid = view
				UNION ALL SELECT oid, tableoid FROM pg_rewrite WHERE ev_class = view) parts (objoid, classoid)
			JOIN pg_description USING (objoid, classoid), pg_identify_object(classoid, objoid, objsubid)
		ORDER BY objoid, objsubid;

	-- A refresh runs as the owner, whoever asks for it.
	IF v.relkind = 'm' AND v.relispopulated THEN
		RETURN QUERY VALUES (2, format('REFRESH MATERIALIZED VIEW %s; -- runs its query', view)), (2, format('ANALYZE %s;', view));
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_view_steps(regclass) IS 'internal: the statements that create a view again';

-- What a conversion leaves for its caller to do.

-- Integer columns and functions that may hold these ids, to judge by their names.
-- "holders" are the keys, and the columns that are known to refer to them.
CREATE FUNCTION snowflake_internal_suspects(keys pg_attribute[], holders pg_attribute[]) RETURNS SETOF text
	LANGUAGE sql STABLE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
	WITH tables (name, key) AS (
		SELECT lower(relname), lower(attname) FROM unnest(keys) JOIN pg_class c ON c.oid = attrelid),
	-- For auth_users.id, authuserid and userid among others.
	telling (name) AS (
		SELECT replace(regexp_replace(stem, plural, singular) || key, '_', '')
		FROM tables, LATERAL (VALUES (name), (regexp_replace(name, '.*_', ''))) stems (stem),
			(VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) endings (plural, singular)
		UNION
		SELECT replace(lower(attname), '_', '') FROM unnest(holders) WHERE lower(attname) <> 'id'),
	integers (type) AS (SELECT unnest('{smallint, int, smallint[], int[]}'::regtype[])::oid),
	candidate (object, name, likely) AS (
		-- A polymorphic reference has the kind of its target beside it.
		SELECT format('column %s.%I', attrelid::regclass, attname), attname::text,
			attname ~* 'id$' AND EXISTS (
				SELECT FROM pg_attribute kind WHERE kind.attrelid = a.attrelid AND kind.attnum <> a.attnum
					AND (lower(kind.attname) = lower(left(a.attname, -2)) || 'type'
						OR (a.attname, kind.attname) = ('object_id', 'content_type_id')) OFFSET 0)
		FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'c') AND attinhcount = 0 AND atttypid IN (TABLE integers)
			AND (attrelid, attnum) NOT IN (SELECT attrelid, attnum FROM unnest(holders))
			AND NOT EXISTS (
				SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND attnum = ANY (conkey) OFFSET 0)
		UNION ALL
		-- An argument or result that is called just "id", or nothing, counts if the function names a table.
		SELECT 'function ' || p.oid::regprocedure, arg.name,
			coalesce(arg.name, '') ~* '^((.*_)?ids?)?$' AND EXISTS (
				SELECT FROM regexp_split_to_table(lower(prosrc), '\W+') word WHERE word IN (SELECT name FROM tables))
		FROM pg_proc p, unnest(prorettype || coalesce(proallargtypes, proargtypes::oid[]), NULL::text || proargnames) arg (type, name)
		WHERE p.oid >= 16384 AND arg.type IN (TABLE integers)
			AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e'))
	SELECT object FROM candidate WHERE likely
	UNION
	SELECT object FROM candidate,
		regexp_split_to_array(regexp_replace(name, 's$', ''), '_|(?<=[a-z])(?=[A-Z])') words,
		generate_subscripts(words, 1) first
	WHERE lower(array_to_string(words[first:], '')) IN (TABLE telling)
$$;

CREATE FUNCTION snowflake_internal_warn(keys pg_attribute[], narrow pg_attribute[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	list text;
BEGIN
	FOR list IN SELECT format('%s.%I', attrelid::regclass, attname) FROM unnest(keys) WHERE attidentity = 'a' LOOP
		RAISE WARNING 'column % loses GENERATED ALWAYS', list USING
			DETAIL = 'A default does not stop INSERT or UPDATE from giving an id of its own.',
			HINT = 'To forbid that, grant INSERT and UPDATE on the other columns only.';
	END LOOP;

	SELECT string_agg(format('%s.%I', attrelid::regclass, attname), ', ' ORDER BY attrelid, attnum) INTO list
	FROM unnest(narrow) WHERE attinhcount = 0;
	IF list IS NOT NULL THEN
		RAISE WARNING 'applications must take the widened columns as bigint' USING
			DETAIL = format('They are %s.', list),
			HINT = 'Change 32-bit models first, such as Django''s AutoField, or they will not find new rows. '
				'Reconnect afterwards, or prepared statements fail with "cached plan must not change result type".';
	END IF;

	IF cardinality(keys) > 0 THEN
		EXECUTE format($q$SELECT string_agg(s, E'\n' ORDER BY s COLLATE "C") FROM %s.snowflake_internal_suspects($1, $2) s$q$, home)
			INTO list USING keys, keys || narrow;
		IF list IS NOT NULL THEN
			RAISE WARNING 'some integers may hold these ids without a foreign key, and are not widened' USING
				DETAIL = list, HINT = 'Change those that do to bigint, and look for integer variables in functions.';
		END IF;
	END IF;
END
$$;

COMMENT ON FUNCTION snowflake_internal_suspects(pg_attribute[], pg_attribute[])
	IS 'internal: likely holders of ids that no foreign key reveals';
COMMENT ON FUNCTION snowflake_internal_warn(pg_attribute[], pg_attribute[])
	IS 'internal: warn of what a conversion leaves undone';

-- Converting.  The parts are in convert_*.sql; see run_steps.sql for the path.

-- Constants go through text, which under other styles would not read back the same.
CREATE FUNCTION snowflake_internal_convert(tbls regclass[], cols name[], layout snowflake_layout,
	dry_run boolean, path text) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	keys pg_attribute[];		-- the columns to convert
	new_keys pg_attribute[];	-- those of them that do not generate yet
	narrow pg_attribute[];		-- the columns to widen
	views regclass[];			-- the views to create again, in that order
	label text;
	obstacles text;
	ways_out text;
	steps text[];
BEGIN
	EXECUTE format('SELECT array_agg(key), array_agg(key) FILTER (WHERE NOT generates), min(layout::text)
		FROM unnest($1, $2) given (tbl, col), %s.snowflake_internal_key(tbl, col, $3, $4)', home)
		INTO keys, new_keys, layout USING tbls, cols, layout, dry_run;
	IF keys IS NULL THEN
		RETURN;
	END IF;
	new_keys := coalesce(new_keys, '{}');
	EXECUTE format('SELECT %s.snowflake_internal_narrow($1)', home) INTO narrow USING keys;
	EXECUTE format('SELECT %s.snowflake_internal_views($1)', home) INTO views USING narrow;

	EXECUTE format($q$
		SELECT string_agg(replace(fact, 'rule _RETURN on ', ''), E'\n' ORDER BY fact COLLATE "C"),
			string_agg(DISTINCT way_out COLLATE "C", E'\n')
		FROM (SELECT * FROM %1$s.snowflake_internal_obstacles(%1$s.snowflake_internal_family($1), $2, $3)
			UNION SELECT * FROM %1$s.snowflake_internal_view_obstacles($3)
			UNION SELECT * FROM %1$s.snowflake_internal_try_views($2, $3)) obstacle$q$, home)
		INTO obstacles, ways_out USING new_keys, narrow, views;
	IF obstacles IS NOT NULL THEN
		label := CASE cardinality(tbls) WHEN 1 THEN format('column %s.%I', tbls[1], cols[1])
			ELSE format('the keys of %s tables', cardinality(tbls)) END;
		RAISE feature_not_supported USING MESSAGE = 'cannot convert ' || label, DETAIL = obstacles, HINT = ways_out;
	END IF;

	EXECUTE format('SELECT %s.snowflake_internal_check_ids($1, $2, $3)', home) USING new_keys, layout, dry_run;
	EXECUTE format('SELECT %s.snowflake_internal_warn($1, $2)', home) USING new_keys, narrow;
	IF NOT dry_run THEN
		EXECUTE format('SELECT %s.snowflake_internal_hold_views($1, $2)', home) USING views, path;
	END IF;
	EXECUTE format('SELECT %s.snowflake_internal_steps($1, $2, $3, $4)', home)
		INTO steps USING new_keys, narrow, views, layout;

	IF NOT dry_run THEN
		EXECUTE format('SELECT %s.snowflake_internal_run_with_views($1, $2, $3)', home) USING steps, views, path;
	END IF;
	RETURN QUERY SELECT unnest(steps);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(ARRAY[tbl], ARRAY[col], layout, dry_run,
		pg_catalog.current_setting('search_path'));
END;

CREATE FUNCTION snowflake_convert_schema(schema regnamespace,
	layout snowflake_layout DEFAULT 'standard', dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_convert(tbls, cols, layout, dry_run, pg_catalog.current_setting('search_path'))
	FROM snowflake_internal_serial_keys(schema, layout);
END;

COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, text)
	IS 'internal: check, list and run a conversion';
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout, boolean)
	IS 'move a column to snowflake ids, keeping those it has, and list the statements';
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, snowflake_layout, boolean)
	IS 'convert every serial or identity primary key of a schema, and list the statements';

-- Copies of a server

CREATE FUNCTION snowflake_accept_copy() RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_accept_copy() FROM PUBLIC;

COMMENT ON FUNCTION snowflake_accept_copy() IS 'take over the shards of the server that this one was copied from';

-- Decoding

CREATE OR REPLACE FUNCTION snowflake_time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- It gives 'standard'.  See decoder_support.c for why it is a STABLE function.
CREATE FUNCTION snowflake_default_layout() RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS timestamptz SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_shard(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS int SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_sequence(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS int SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_decode(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout(),
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int,
	OUT sequence int)
	SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout snowflake_layout DEFAULT 'standard') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_min_id(ts timestamptz,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_max_id(ts timestamptz,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_time_support(internal) IS 'planner support for the decoders';
COMMENT ON FUNCTION snowflake_default_layout() IS 'standard, for a layout that is left out';
COMMENT ON FUNCTION snowflake_timestamp(bigint, snowflake_layout) IS 'the time in an id';
COMMENT ON FUNCTION snowflake_shard(bigint, snowflake_layout) IS 'the shard in an id';
COMMENT ON FUNCTION snowflake_sequence(bigint, snowflake_layout) IS 'the sequence number in an id';
COMMENT ON FUNCTION snowflake_decode(bigint, snowflake_layout) IS 'all the fields of an id';
COMMENT ON FUNCTION snowflake_compose(timestamptz, int, int, snowflake_layout)
	IS 'the id with these fields, for back-fills';
COMMENT ON FUNCTION snowflake_min_id(timestamptz, snowflake_layout)
	IS 'the first id of the tick that holds a time';
COMMENT ON FUNCTION snowflake_max_id(timestamptz, snowflake_layout)
	IS 'the last id of the tick that holds a time';

-- Text and UUIDs

CREATE OR REPLACE FUNCTION snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_to_uuid(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS uuid SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_from_uuid(uuid uuid, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_to_text(bigint, text) IS 'an id as base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_from_text(text, text) IS 'the id in base62, base32 or shortcode text';
COMMENT ON FUNCTION snowflake_to_uuid(bigint, snowflake_layout)
	IS 'an id as a version 7 UUID with the same time';
COMMENT ON FUNCTION snowflake_from_uuid(uuid, snowflake_layout)
	IS 'the id in a result of snowflake_to_uuid';

-- Raising the database's mark

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint,
	layout snowflake_layout DEFAULT snowflake_default_layout())
	RETURNS void SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_advance(bigint, snowflake_layout)
	IS 'make later ids in this database exceed an id';

-- Ids for public view

CREATE FUNCTION snowflake_mask(id bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
CREATE FUNCTION snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;

COMMENT ON FUNCTION snowflake_mask(bigint, bytea) IS 'an id, scrambled by a secret key';
COMMENT ON FUNCTION snowflake_unmask(bigint, bytea) IS 'the id in a result of snowflake_mask';

-- snowflake_nextval under a name without "nextval", which Rails takes for a
-- sequence.  Without default arguments, it is also cheaper to plan.

CREATE FUNCTION snowflake_next_id() RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_next_id(layout snowflake_layout)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_next_id(layout snowflake_layout, shard int)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_next_id() IS 'a new id';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout) IS 'a new id of a layout';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout, int) IS 'a new id of a layout and shard';

-- What the functions for partitions share.

-- A partition takes the ids from "low" up to, but not including, "high".  NULL
-- stands for MINVALUE or MAXVALUE.  The default partition is left out.
CREATE FUNCTION snowflake_internal_partition_bounds(parent regclass)
	RETURNS TABLE (partition regclass, low bigint, high bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED ROWS 100;

-- Checks the table, and settles its layout.  Ids below "first_timed" lie in the
-- epoch's first day, so they are from before a conversion and have no real time.
CREATE FUNCTION snowflake_internal_partition_key(parent regclass, INOUT layout snowflake_layout,
	OUT epoch timestamptz, OUT expires_at timestamptz, OUT first_timed bigint)
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	key name;
	key_layout text;
BEGIN
	SELECT attname INTO key
	FROM pg_partitioned_table JOIN pg_opclass o ON o.oid = partclass[0]
		JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
	WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND opcintype = 'bigint'::regtype;
	IF NOT FOUND THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by range on one bigint column', parent),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	END IF;

	EXECUTE format('SELECT layout::text FROM %s.snowflake_columns($1, $2)', home) INTO key_layout USING parent, key;
	layout := coalesce(layout::text, key_layout, 'standard');
	IF key_layout <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('ids of %s have layout "%s", not "%s"', parent, key_layout, layout),
			HINT = 'Leave out the layout.';
	END IF;
	EXECUTE format($q$SELECT epoch, expires_at, %1$s.snowflake_min_id(epoch + interval '24 hours', $1)
		FROM %1$s.snowflake_layout_info($1)$q$, home) INTO epoch, expires_at, first_timed USING layout;
END
$$;

COMMENT ON FUNCTION snowflake_internal_partition_bounds(regclass)
	IS 'internal: the bounds of the partitions of a table that is partitioned by id';
COMMENT ON FUNCTION snowflake_internal_partition_key(regclass, snowflake_layout)
	IS 'internal: check a table that is partitioned by id';

-- Creating partitions.  See run_steps.sql for the path.

-- CREATE TABLE ... PARTITION OF would lock the parent against its readers, and
-- hold up every insert while it waited for one.  Attaching does not.
CREATE FUNCTION snowflake_internal_add_partition(parent regclass, suffix text, bounds text, path text)
	RETURNS regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	p pg_class := (SELECT c FROM pg_class c WHERE oid = parent);
	stem text := p.relname;
	ending text;
	created text;
	attempt int := 1;
BEGIN
	-- A name is taken when an hour repeats, or when long names are cut alike.
	LOOP
		ending := '_' || concat_ws('_', suffix, nullif(attempt, 1));
		WHILE octet_length(stem || ending) > 63 LOOP
			stem := left(stem, -1);
		END LOOP;
		created := format('%s.%I', p.relnamespace::regnamespace, stem || ending);
		EXIT WHEN to_regclass(created) IS NULL AND to_regtype(created) IS NULL;
		attempt := attempt + 1;
	END LOOP;

	EXECUTE format('SELECT %s.snowflake_internal_run($1, $2)', home) USING ARRAY[
		concat_ws(' ', 'CREATE TABLE', created, '(LIKE', parent,
			'INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)',
			(SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = p.relam),
			(SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = p.reltablespace)),
		format('ALTER TABLE %s ATTACH PARTITION %s %s', parent, created, bounds),
		format('ALTER TABLE %s OWNER TO %s', created, p.relowner::regrole)], path;
	RETURN created::regclass;
END
$$;

CREATE FUNCTION snowflake_internal_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout, path text) RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	epoch timestamptz;
	expires_at timestamptz;
	outside boolean;
	covered int8multirange;
	old_ids_end bigint;
	unit text;
	since timestamptz;
	until timestamptz;
	suffix text;
	low bigint;
	high bigint;
	bounds text;
BEGIN
	IF num_nulls(parent, step, start, stop) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, step, start and stop must not be null',
			HINT = 'For the coming week, start at now() and stop at now() + ''7 days''.';
	END IF;
	EXECUTE format('SELECT layout, epoch, expires_at FROM %s.snowflake_internal_partition_key($1, $2)', home)
		INTO layout, epoch, expires_at USING parent, layout;
	EXECUTE format('SELECT bool_or(until <= $4 OR since >= $5) FROM %s.snowflake_internal_periods($1, $2, $3)', home)
		INTO outside USING step, start, stop, epoch, expires_at;
	IF outside THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = format('span from %s to %s is out of range for layout "%s"', start, stop, layout),
			DETAIL = format('The layout runs from %s until %s.', epoch, expires_at),
			HINT = 'Keep within those times, or pass the layout of the table''s ids.';
	END IF;

	-- Two schedulers take turns, and readers and writers carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	EXECUTE format('SELECT range_agg(int8range(low, high)), max(high) FILTER (WHERE low IS NULL)
		FROM %s.snowflake_internal_partition_bounds($1)', home) INTO covered, old_ids_end USING parent;

	-- A table that was attached from MINVALUE may end in mid-period.
	FOR unit, since, until, suffix, low, high IN EXECUTE format('
		SELECT *, %1$s.snowflake_min_id(since, $4) AS low,
			CASE WHEN until < $5 THEN %1$s.snowflake_min_id(until, $4) END AS high
		FROM %1$s.snowflake_internal_periods($1, $2, $3)', home) USING step, start, stop, layout, expires_at
	LOOP
		CONTINUE WHEN covered @> int8range(low, high);

		-- An insert that has already chosen the default partition would fail once we took its ids from there.
		IF since < clock_timestamp() + '1 minute' AND (SELECT partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = parent) THEN
			EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', parent);
		END IF;
		bounds := format('FOR VALUES FROM (%L) TO (%s)', greatest(low, old_ids_end),
			coalesce(quote_literal(high), 'MAXVALUE'));
		BEGIN
			RETURN QUERY EXECUTE format('SELECT %s.snowflake_internal_add_partition($1, $2, $3, $4)', home)
				USING parent, suffix, bounds, path;
		EXCEPTION
			WHEN invalid_object_definition THEN
				RAISE invalid_object_definition USING MESSAGE = SQLERRM,
					DETAIL = format('The %s from %s to %s overlaps a partition with other bounds.',
						unit, since, until),
					HINT = 'Use the step, time zone and layout that made that partition, or start where it ends.';
			WHEN check_violation THEN
				RAISE check_violation USING
					MESSAGE = format('default partition of %s already has rows for the %s from %s to %s',
						parent, unit, since, until),
					DETAIL = format('They belong in a partition %s.', bounds),
					HINT = 'In one transaction: detach the default partition, repeat this call, move those rows into the table, and attach it again.';
		END;
	END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT NULL) RETURNS SETOF regclass
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_create_partitions(parent, step, start, stop, layout,
		pg_catalog.current_setting('search_path'));
END;

COMMENT ON FUNCTION snowflake_internal_add_partition(regclass, text, text, text) IS 'internal: create and attach a partition';
COMMENT ON FUNCTION snowflake_internal_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout, text)
	IS 'internal: the work of snowflake_create_partitions';
COMMENT ON FUNCTION snowflake_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout)
	IS 'create the missing calendar partitions of a table that is partitioned by id';

-- Dropping partitions.  See run_steps.sql for the path.

CREATE FUNCTION snowflake_internal_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout, dry_run boolean, path text) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	home text := (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'snowflake');
	left_out boolean := layout IS NULL;
	first_timed bigint;
	partition text;
	kind "char";
BEGIN
	IF num_nulls(parent, before, dry_run) > 0 THEN
		RAISE null_value_not_allowed USING MESSAGE = 'table, before and dry_run must not be null',
			HINT = 'To keep 90 days, pass now() - interval ''90 days''.';
	END IF;
	EXECUTE format('SELECT layout, first_timed FROM %s.snowflake_internal_partition_key($1, $2)', home)
		INTO layout, first_timed USING parent, layout;
	IF left_out AND EXISTS (
		SELECT FROM pg_partitioned_table JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
		WHERE partrelid = parent AND (attidentity <> '' OR EXISTS (
			SELECT FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid) JOIN pg_sequence ON seqrelid = refobjid
			WHERE (adrelid, adnum) = (attrelid, attnum) AND refclassid = 'pg_class'::regclass)))
	THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('cannot drop partitions of %s by time, since its ids come from a sequence', parent),
			DETAIL = 'New rows may be in a partition that seems old.',
			HINT = 'If all its ids do hold their time, pass their layout.';
	END IF;
	IF NOT dry_run THEN
		EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	END IF;

	-- Detaching first has the server check that no foreign key needs the rows.
	FOR partition, kind IN EXECUTE format('
		SELECT partition::text, relkind FROM %1$s.snowflake_internal_partition_bounds($1) JOIN pg_class ON oid = partition
		WHERE low >= $2 AND high <= %1$s.snowflake_min_id($3, $4) ORDER BY low', home)
		USING parent, first_timed, before, layout
	LOOP
		IF NOT dry_run THEN
			EXECUTE format('SELECT %s.snowflake_internal_run($1, $2)', home) USING ARRAY[
				format('ALTER TABLE %s DETACH PARTITION %s', parent, partition),
				format('DROP %sTABLE %s', CASE kind WHEN 'f' THEN 'FOREIGN ' END, partition)], path;
		END IF;
		RETURN NEXT partition;
	END LOOP;
END
$$;

CREATE FUNCTION snowflake_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal_drop_partitions(parent, before, layout, dry_run,
		pg_catalog.current_setting('search_path'));
END;

COMMENT ON FUNCTION snowflake_internal_drop_partitions(regclass, timestamptz, snowflake_layout, boolean, text)
	IS 'internal: the work of snowflake_drop_partitions';
COMMENT ON FUNCTION snowflake_drop_partitions(regclass, timestamptz, snowflake_layout, boolean)
	IS 'drop the partitions whose ids all lie before a time, and list them';

-- The calendar periods from the one that holds "start" up to "stop", in the
-- session's time zone, each with the ending of its partition's name.

CREATE FUNCTION snowflake_internal_periods(step interval, start timestamptz, stop timestamptz)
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

-- Running the DDL that other functions have written.
--
-- Those have a fixed search_path, so that no look-alike of a built-in function
-- is called, and write every name with its schema.  But the DDL fires users'
-- event triggers, which may rely on the caller's path.  So each public function
-- hands that path down to here.
--
-- The extension can move, so PL/pgSQL looks up its schema ("home") and calls
-- our other functions through EXECUTE, with arguments of the exact types.

CREATE FUNCTION snowflake_internal_run(steps text[], path text) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	step text;
BEGIN
	PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(path, '')), true);
	FOREACH step IN ARRAY steps LOOP
		EXECUTE step;
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_run(text[], text) IS 'internal: run statements under a search path';

-- What the planner puts in place of a condition on snowflake_timestamp()

CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound timestamptz, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamptz'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound timestamp, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_timestamp'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_id_limit(comparison text, bound date, layout snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME', 'snowflake_id_limit_date'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_time_condition(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_id_limit(text, timestamptz, snowflake_layout)
	IS 'the first or last id that compares so with a time';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamp, snowflake_layout)
	IS 'the first or last id that compares so with a local time';
COMMENT ON FUNCTION snowflake_id_limit(text, date, snowflake_layout)
	IS 'the first or last id that compares so with a local midnight';
COMMENT ON FUNCTION snowflake_time_condition(boolean) IS 'its argument; a marker for the planner';

-- The helpers run with their caller's rights, and whoever may run a public function
-- needs them.  So open them even where ALTER DEFAULT PRIVILEGES closes new functions.
-- This file comes last.

SET LOCAL search_path = pg_catalog, pg_temp;
DO $$
BEGIN
	EXECUTE (
		SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', string_agg(p.oid::regprocedure::text, ', '))
		FROM pg_extension e JOIN pg_depend ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e')
			JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
		WHERE extname = 'snowflake' AND proname ~ '^snowflake_(internal_.*|columns|default_layout)$');
END
$$;
