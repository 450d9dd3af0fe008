------------------------------------------------------------------------------
-- Ids for public view
--
-- This is the Feistel network of docs/public-ids.md.  The server has SHA-256 but
-- no HMAC without pgcrypto, so the two padded keys of RFC 2104 are made here.
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION @home.snowflake_internal_permute(value bigint, key bytea, backward boolean) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	block bit(512) := ('x' || encode(CASE WHEN length(key) > 64 THEN sha256(key) ELSE key END, 'hex'))::bit(512);
	inner_key bytea := substr(varbit_send(block # ('x' || repeat('36', 64))::bit(512)), 5);
	outer_key bytea := substr(varbit_send(block # ('x' || repeat('5c', 64))::bit(512)), 5);
	high bigint := value >> 32;
	low bigint := value & 4294967295;
	round bigint;
	hash bigint;
BEGIN
	IF length(key) < 16 THEN
		RAISE invalid_parameter_value USING MESSAGE = concat('masking key has ', length(key), ' bytes, and needs at least 16'),
			HINT = 'Use 32 random bytes.';
	ELSIF value < 0 THEN
		RAISE numeric_value_out_of_range USING
			MESSAGE = concat('cannot ', CASE WHEN backward THEN 'un' END, 'mask negative value ', value),
			HINT = 'Ids and masked ids are never negative: check where this one came from.';
	END IF;

	FOR i IN 0..9 LOOP
		round := CASE WHEN backward THEN 9 - i ELSE i END;
		hash := ('x' || encode(substr(sha256(outer_key || sha256(inner_key
			|| substr(int8send((round << 32) | CASE round & 1 WHEN 0 THEN low ELSE high END), 4))), 1, 4), 'hex'))::bit(32)::bigint;
		IF round & 1 = 0 THEN
			high := high # (hash & 2147483647);
		ELSE
			low := low # hash;
		END IF;
	END LOOP;
	RETURN (high << 32) | low;
END
$$;

CREATE OR REPLACE FUNCTION @home.snowflake_mask(id bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_permute(id, key, false);
CREATE OR REPLACE FUNCTION @home.snowflake_unmask(masked bigint, key bytea) RETURNS bigint
	IMMUTABLE PARALLEL SAFE RETURN @home.snowflake_internal_permute(masked, key, true);

