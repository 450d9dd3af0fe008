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

