-- Polling

CREATE OR REPLACE FUNCTION snowflake_horizon(layout snowflake_layout DEFAULT snowflake_default_layout(),
	shard int DEFAULT NULL) RETURNS bigint SUPPORT snowflake_time_support
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_horizon(snowflake_layout, int) IS 'the id below which no more rows can appear';
