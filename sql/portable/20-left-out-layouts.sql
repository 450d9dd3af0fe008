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

