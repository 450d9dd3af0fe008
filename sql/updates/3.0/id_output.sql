-- The output function of snowflake_id moves to C; sql/install/id_type.sql says why.

CREATE OR REPLACE FUNCTION snowflake_id_out(snowflake_id) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
