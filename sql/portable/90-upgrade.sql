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

