-- snowflake_nextval under a name without "nextval", which Rails takes for a
-- sequence.  Without default arguments, it is also cheaper to plan.

CREATE OR REPLACE FUNCTION snowflake_next_id() RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_next_id(layout snowflake_layout, shard int)
	RETURNS bigint SUPPORT snowflake_nextval_support
	AS 'MODULE_PATHNAME', 'snowflake_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_next_id() IS 'a new id';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout) IS 'a new id of a layout';
COMMENT ON FUNCTION snowflake_next_id(snowflake_layout, int) IS 'a new id of a layout and shard';
