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
CREATE OR REPLACE FUNCTION snowflake_internal_wide_limit(boolean, anyelement, bigint, text, int, int, int, snowflake_layout)
	RETURNS bigint AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_wide_limit(boolean, anyelement, bigint, text, int, int, int, snowflake_layout)
	IS 'internal: a rough limit for the ids whose converted time compares so with a bound';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamptz, snowflake_layout)
	IS 'the first or last id that compares so with a time';
COMMENT ON FUNCTION snowflake_id_limit(text, timestamp, snowflake_layout)
	IS 'the first or last id that compares so with a local time';
COMMENT ON FUNCTION snowflake_id_limit(text, date, snowflake_layout)
	IS 'the first or last id that compares so with a local midnight';
COMMENT ON FUNCTION snowflake_time_condition(boolean) IS 'its argument; a marker for the planner';
