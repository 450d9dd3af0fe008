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

