-- What the definitions of other functions name, and so must come before them.

CREATE OR REPLACE FUNCTION snowflake_time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See left_out.c for why these are STABLE functions.
CREATE OR REPLACE FUNCTION snowflake_default_layout() RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE OR REPLACE FUNCTION snowflake_internal_undecided_layout(snowflake_layout) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_time_support(internal) IS 'planner support for the decoders';
COMMENT ON FUNCTION snowflake_default_layout() IS 'stands for a layout that is left out';
COMMENT ON FUNCTION snowflake_internal_undecided_layout(snowflake_layout)
	IS 'internal: stands for a layout that is yet to be chosen';
