-- Generating

CREATE OR REPLACE FUNCTION snowflake_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- See copy_default.c.  The last argument keeps it out of users' SQL, and the
-- cost keeps the inlining of an SQL function from repeating a call.
CREATE OR REPLACE FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL RESTRICTED COST 100;

CREATE OR REPLACE FUNCTION snowflake_nextval(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_currval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_nextval_support(internal) IS 'planner support for COPY';
COMMENT ON FUNCTION snowflake_nextval_in_copy(snowflake_layout, int, internal)
	IS 'what COPY calls in place of snowflake_nextval';
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout, int) IS 'a new id';
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout, int) IS 'n new ids, increasing';
COMMENT ON FUNCTION snowflake_currval() IS 'the last id that this session generated';
