-- What the planner puts beside a condition on snowflake_timestamp(); see counter_guard.c.

CREATE OR REPLACE FUNCTION snowflake_internal_guard(boolean) RETURNS boolean SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_is_counter(bigint, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_is_counter(timestamptz, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME', 'snowflake_internal_is_counter_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- It is STABLE so that folding a constant cannot raise its error.
CREATE OR REPLACE FUNCTION snowflake_internal_real_time(timestamptz, snowflake_layout) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_internal_guard(boolean) IS 'internal: true, once its argument has raised no error';
COMMENT ON FUNCTION snowflake_internal_is_counter(bigint, snowflake_layout) IS 'internal: whether an id came from a counter';
COMMENT ON FUNCTION snowflake_internal_is_counter(timestamptz, snowflake_layout)
	IS 'internal: whether a time is that of an id from a counter';
COMMENT ON FUNCTION snowflake_internal_real_time(timestamptz, snowflake_layout)
	IS 'internal: its argument, unless that is the time of an id from a counter';
