-- What the definitions of other functions name, and so must come before them.

CREATE OR REPLACE FUNCTION snowflake_time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See left_out.c for why this is a STABLE function.
CREATE OR REPLACE FUNCTION snowflake_default_layout() RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_time_support(internal) IS 'planner support for the decoders';
COMMENT ON FUNCTION snowflake_default_layout() IS 'stands for a layout that is left out';
