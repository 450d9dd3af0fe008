-- Importing

CREATE OR REPLACE FUNCTION snowflake_id_at(ts timestamptz, tbl regclass, col name DEFAULT NULL) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;

COMMENT ON FUNCTION snowflake_id_at(timestamptz, regclass, name) IS 'an id for a past time that a table does not hold';
