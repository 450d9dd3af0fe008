-- snowflake_id.  JSON functions quote every type that they do not know.  The
-- implicit binary cast lends it bigint's operators, indexes and partitioning.

CREATE TYPE snowflake_id;

CREATE FUNCTION snowflake_id_in(cstring) RETURNS snowflake_id
	AS 'int8in' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
-- JSON functions look this one up for each value, and the server finds an alias of int8out by a slow search.
CREATE FUNCTION snowflake_id_out(snowflake_id) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_recv(internal) RETURNS snowflake_id
	AS 'int8recv' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_send(snowflake_id) RETURNS bytea
	AS 'int8send' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE snowflake_id (
	INPUT = snowflake_id_in, OUTPUT = snowflake_id_out,
	RECEIVE = snowflake_id_recv, SEND = snowflake_id_send,
	LIKE = bigint, CATEGORY = 'N');

-- Casts that used bigint's functions directly would need the binary casts to
-- exist first, and pg_upgrade from PostgreSQL 15 does not keep that order.
CREATE FUNCTION snowflake_id_from_int(int) RETURNS snowflake_id
	AS 'int48' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_smallint(smallint) RETURNS snowflake_id
	AS 'int28' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_from_numeric(numeric) RETURNS snowflake_id
	AS 'numeric_int8' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_numeric(snowflake_id) RETURNS numeric
	AS 'int8_numeric' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION snowflake_id_to_int(snowflake_id) RETURNS int
	AS 'int84' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (snowflake_id AS bigint) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (bigint AS snowflake_id) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (int AS snowflake_id) WITH FUNCTION snowflake_id_from_int(int) AS IMPLICIT;
CREATE CAST (smallint AS snowflake_id) WITH FUNCTION snowflake_id_from_smallint(smallint)
	AS IMPLICIT;
CREATE CAST (numeric AS snowflake_id) WITH FUNCTION snowflake_id_from_numeric(numeric)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS numeric) WITH FUNCTION snowflake_id_to_numeric(snowflake_id)
	AS ASSIGNMENT;
CREATE CAST (snowflake_id AS int) WITH FUNCTION snowflake_id_to_int(snowflake_id) AS ASSIGNMENT;
CREATE CAST (text AS snowflake_id) WITH INOUT AS ASSIGNMENT;
CREATE CAST (varchar AS snowflake_id) WITH INOUT AS ASSIGNMENT;

COMMENT ON TYPE snowflake_id IS 'a bigint that JSON functions write as a string';
COMMENT ON FUNCTION snowflake_id_in(cstring) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_out(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_recv(internal) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_send(snowflake_id) IS 'I/O';
COMMENT ON FUNCTION snowflake_id_from_int(int) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_smallint(smallint) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_from_numeric(numeric) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_numeric(snowflake_id) IS 'implementation of a cast';
COMMENT ON FUNCTION snowflake_id_to_int(snowflake_id) IS 'implementation of a cast';
COMMENT ON CAST (snowflake_id AS bigint) IS 'the same bits';
COMMENT ON CAST (bigint AS snowflake_id) IS 'the same bits';
COMMENT ON CAST (int AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (smallint AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (numeric AS snowflake_id) IS 'as to bigint';
COMMENT ON CAST (snowflake_id AS numeric) IS 'as from bigint';
COMMENT ON CAST (snowflake_id AS int) IS 'as from bigint';
COMMENT ON CAST (text AS snowflake_id) IS 'for drivers that bind strings';
COMMENT ON CAST (varchar AS snowflake_id) IS 'for drivers that bind strings';
