------------------------------------------------------------------------------
-- Ids as short text
------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION @home.snowflake_internal_trim(value text) RETURNS text IMMUTABLE PARALLEL SAFE
	RETURN btrim(value, ' ' || chr(9) || chr(10) || chr(11) || chr(12) || chr(13));

CREATE OR REPLACE FUNCTION @home.snowflake_internal_digits(encoding text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
	RETURN CASE lower(@home.snowflake_internal_trim(encoding) COLLATE "C")
		WHEN 'base62' THEN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'
		WHEN 'base32' THEN '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
		WHEN 'shortcode' THEN 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_'
		ELSE @home.snowflake_internal_refuse('22023', concat('unknown id encoding "', left(encoding, 60), '"'),
			'Use base62, base32 (Crockford''s) or shortcode (Instagram''s).') END;

CREATE OR REPLACE FUNCTION @home.snowflake_internal_write(id bigint, digits text) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	base int := length(digits);
	rest bigint := id;
	result text := '';
BEGIN
	IF id < 0 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('cannot encode negative id ', id),
			HINT = 'Snowflake ids are never negative: check where this one came from.';
	END IF;
	LOOP
		result := substr(digits, mod(rest, base)::int + 1, 1) || result;
		rest := rest / base;
		EXIT WHEN rest = 0;
	END LOOP;
	RETURN CASE base WHEN 32 THEN lpad(result, 13, '0') ELSE result END;
END
$$;

-- Crockford's base32 is read in any case, with hyphens, and with letters that look like 0 and 1.
CREATE OR REPLACE FUNCTION @home.snowflake_internal_read(value text, digits text) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	base int := length(digits);
	numeral text COLLATE "C" := value;
	id numeric := 0;
BEGIN
	IF base = 32 THEN
		numeral := translate(upper(numeral), 'OIL-', '011');
	END IF;
	IF numeral = '' OR ltrim(numeral, digits) <> '' THEN
		RAISE invalid_text_representation USING MESSAGE = concat('invalid encoded id: "', left(value, 60), '"'),
			HINT = concat('Use only the digits ', digits, ', or name the encoding that the text was written in.');
	END IF;

	-- Fourteen digits are too many in any of these bases.
	numeral := left(ltrim(numeral, left(digits, 1)), 14);
	FOR i IN 1..length(numeral) LOOP
		id := id * base + strpos(digits COLLATE "C", substr(numeral, i, 1)) - 1;
	END LOOP;
	IF id > 9223372036854775807 THEN
		RAISE numeric_value_out_of_range USING MESSAGE = concat('text "', left(value, 60), '" is out of range for an id'),
			HINT = 'Pass the id''s text alone, with the encoding that it was written in.';
	END IF;
	RETURN id::bigint;
END
$$;

CREATE OR REPLACE FUNCTION @home.snowflake_to_text(id bigint, encoding text DEFAULT 'base62') RETURNS text
	IMMUTABLE STRICT PARALLEL SAFE RETURN @home.snowflake_internal_write(id, @home.snowflake_internal_digits(encoding));
CREATE OR REPLACE FUNCTION @home.snowflake_from_text("text" text, encoding text DEFAULT 'base62') RETURNS bigint
	IMMUTABLE STRICT PARALLEL SAFE
	RETURN @home.snowflake_internal_read(@home.snowflake_internal_trim("text"), @home.snowflake_internal_digits(encoding));

