-- The internal functions that ran their callers' SQL text go, with others of conversions and partitions.
--
-- These empty bodies release the internal functions, and stand in for a function that 1.0 lacks.
-- Today's definitions replace them later in the same script.

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name, layout snowflake_layout DEFAULT NULL,
	dry_run boolean DEFAULT false, force boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace, layout snowflake_layout DEFAULT NULL,
	dry_run boolean DEFAULT false, force boolean DEFAULT false, exclude regclass[] DEFAULT NULL) RETURNS SETOF text
	LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, step interval,
	start timestamptz, stop timestamptz, layout snowflake_layout DEFAULT NULL) RETURNS SETOF regclass
	LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION snowflake_drop_partitions(parent regclass, before timestamptz,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql AS '';

DROP FUNCTION IF EXISTS
	snowflake_internal_add_partition(regclass, text, text, text),
	snowflake_internal_bound_risks(pg_attribute[], pg_attribute[], snowflake_layout),
	snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean, boolean),
	snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, boolean, text),
	snowflake_internal_create_partitions(regclass, interval, timestamptz, timestamptz, snowflake_layout, text),
	snowflake_internal_default_risks(pg_attribute[], snowflake_layout),
	snowflake_internal_drop_partitions(regclass, timestamptz, snowflake_layout, boolean, text),
	snowflake_internal_hold_views(regclass[], text),
	snowflake_internal_holders(pg_attribute[]),
	snowflake_internal_is_serial(pg_attribute),
	snowflake_internal_locks_needed(pg_attribute[]),
	snowflake_internal_narrow(pg_attribute[]),
	snowflake_internal_remote_risks(pg_attribute[]),
	snowflake_internal_risks(pg_attribute[], pg_attribute[], snowflake_layout, boolean, boolean),
	snowflake_internal_run(text[], text),
	snowflake_internal_run_with_views(text[], regclass[], text),
	snowflake_internal_sequence_steps(pg_attribute[]),
	snowflake_internal_try_id(text, regclass, name, bigint);
