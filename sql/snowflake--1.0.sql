\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- Layouts

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_layout (
	INPUT = snowflake_layout_in, OUTPUT = snowflake_layout_out,
	RECEIVE = snowflake_layout_recv, SEND = snowflake_layout_send,
	INTERNALLENGTH = 16, ALIGNMENT = double);

CREATE FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR = (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_eq,
	COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR <> (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_ne,
	COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);

CREATE CAST (text AS snowflake_layout) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS snowflake_layout) WITH INOUT AS IMPLICIT;

CREATE FUNCTION snowflake_layout_info(layout snowflake_layout DEFAULT 'standard',
	OUT epoch timestamptz, OUT tick interval, OUT time_bits int, OUT shard_bits int,
	OUT sequence_bits int, OUT datacenter_bits int, OUT field_order text,
	OUT shards bigint, OUT ids_per_second bigint, OUT expires_at timestamptz)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON TYPE snowflake_layout IS 'how time, shard and sequence are packed into an id';
COMMENT ON FUNCTION snowflake_layout_in IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_out IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_recv IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_send IS 'I/O';
COMMENT ON FUNCTION snowflake_layout_eq IS 'implementation of = operator';
COMMENT ON FUNCTION snowflake_layout_ne IS 'implementation of <> operator';
COMMENT ON OPERATOR = (snowflake_layout, snowflake_layout) IS 'equal';
COMMENT ON OPERATOR <> (snowflake_layout, snowflake_layout) IS 'not equal';
COMMENT ON CAST (text AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_layout) IS 'for drivers that bind strings';
COMMENT ON FUNCTION snowflake_layout_info IS 'the fields, capacity and lifetime of a layout';

-- Generating

CREATE FUNCTION snowflake_nextval(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;
CREATE FUNCTION snowflake_currval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL RESTRICTED;

COMMENT ON FUNCTION snowflake_nextval IS 'a new id';
COMMENT ON FUNCTION snowflake_nextvals IS 'n new ids, increasing';
COMMENT ON FUNCTION snowflake_currval IS 'the last id that this session generated';

-- Decoding

CREATE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_shard(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS int
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_sequence(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS int
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_decode(id bigint, layout snowflake_layout DEFAULT 'standard',
	OUT created_at timestamptz, OUT shard int, OUT datacenter int, OUT worker int,
	OUT sequence int)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_compose(created_at timestamptz, shard int, sequence int,
	layout snowflake_layout DEFAULT 'standard') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_min_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_max_id(ts timestamptz, layout snowflake_layout DEFAULT 'standard')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION snowflake_timestamp IS 'the time in an id';
COMMENT ON FUNCTION snowflake_shard IS 'the shard in an id';
COMMENT ON FUNCTION snowflake_sequence IS 'the sequence number in an id';
COMMENT ON FUNCTION snowflake_decode IS 'all the fields of an id';
COMMENT ON FUNCTION snowflake_compose IS 'the id with these fields, for back-fills';
COMMENT ON FUNCTION snowflake_min_id IS 'the first id of the tick that holds a time';
COMMENT ON FUNCTION snowflake_max_id IS 'the last id of the tick that holds a time';

-- The database's mark.  Anyone may dump it, and the database's owner restore it.

CREATE SEQUENCE snowflake_mark AS bigint MINVALUE 0 START 0;
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
GRANT SELECT ON SEQUENCE snowflake_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;

CREATE FUNCTION snowflake_advance(id bigint, layout snowflake_layout DEFAULT 'standard')
	RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
CREATE FUNCTION snowflake_reset_mark() RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION snowflake_reset_mark FROM PUBLIC;

COMMENT ON SEQUENCE snowflake_mark IS 'Unix ms past every id committed in this database';
COMMENT ON FUNCTION snowflake_advance IS 'make later ids in this database exceed an id';
COMMENT ON FUNCTION snowflake_reset_mark IS 'accept the clock, and give up marks that are ahead of it';

-- Monitoring

CREATE FUNCTION snowflake_status(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL,
	OUT ready boolean, OUT problem text, OUT shard_id int, OUT shard_source text,
	OUT claim_ends_at timestamptz, OUT high_water_mark timestamptz, OUT drift interval,
	OUT ids_issued bigint, OUT waits bigint, OUT refusals bigint, OUT mark_writes bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE FUNCTION snowflake_backends(
	OUT pid int, OUT ids_issued bigint, OUT last_id bigint, OUT waits bigint)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

CREATE VIEW snowflake_status AS SELECT * FROM snowflake_status();
CREATE VIEW snowflake_backends AS SELECT * FROM snowflake_backends();
GRANT SELECT ON snowflake_status, snowflake_backends TO PUBLIC;

COMMENT ON FUNCTION snowflake_status IS 'the state of the generator, for a layout and shard';
COMMENT ON FUNCTION snowflake_backends IS 'the rows of view snowflake_backends';
COMMENT ON VIEW snowflake_status IS 'the state of the generator, for snowflake_nextval()';
COMMENT ON VIEW snowflake_backends IS 'what each backend has generated';
