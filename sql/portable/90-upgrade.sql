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

