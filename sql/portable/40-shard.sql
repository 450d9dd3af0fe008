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

