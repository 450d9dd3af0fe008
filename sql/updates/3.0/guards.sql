-- What served the guards in the planner, and the checks of DDL.

DROP EVENT TRIGGER IF EXISTS snowflake_ddl_start;
DROP EVENT TRIGGER IF EXISTS snowflake_ddl_end;
DROP FUNCTION IF EXISTS
	snowflake_internal_notice_ddl(),
	snowflake_internal_for_branch(boolean),
	snowflake_internal_forgotten(regclass),
	snowflake_internal_guard(boolean),
	snowflake_internal_is_counter(bigint, snowflake_layout),
	snowflake_internal_is_counter(timestamptz, snowflake_layout),
	snowflake_internal_real_time(timestamptz, snowflake_layout),
	snowflake_internal_undecided_layout(snowflake_layout);
