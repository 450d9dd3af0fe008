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

