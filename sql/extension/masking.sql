-- Ids for public view

CREATE OR REPLACE FUNCTION snowflake_mask(id bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
CREATE OR REPLACE FUNCTION snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;

COMMENT ON FUNCTION snowflake_mask(bigint, bytea) IS 'an id, scrambled by a secret key';
COMMENT ON FUNCTION snowflake_unmask(bigint, bytea) IS 'the id in a result of snowflake_mask';
