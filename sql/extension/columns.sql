-- The columns that have a layout

-- The layout is NULL where a default has one that cannot be read.
CREATE OR REPLACE FUNCTION snowflake_columns(tbl regclass, col name,
	OUT layout snowflake_layout, OUT shard int, OUT source text)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL UNSAFE ROWS 1;

-- The function's arguments come from both catalogs, so that it is called only
-- for the rows that pass the conditions on both.
CREATE OR REPLACE VIEW snowflake_columns AS
	SELECT c.oid::regclass AS tbl, a.attname AS col, l.layout, l.shard, l.source
	FROM pg_catalog.pg_class c
		JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid,
		snowflake_columns(c.oid::regclass, a.attname) l
	WHERE c.relkind IN ('r', 'p', 'f') AND a.attnum > 0 AND NOT a.attisdropped AND l.layout IS NOT NULL
		AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace);

COMMENT ON FUNCTION snowflake_columns(regclass, name)
	IS 'the row of view snowflake_columns for one column';
COMMENT ON VIEW snowflake_columns IS 'the columns that have a layout, by default or by foreign key';
