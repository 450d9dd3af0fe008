-- Monitoring

CREATE OR REPLACE FUNCTION snowflake_status(layout snowflake_layout DEFAULT 'standard',
	shard int DEFAULT NULL,
	OUT ready boolean, OUT problem text, OUT shard_id int, OUT shard_source text,
	OUT claim_ends_at timestamptz, OUT high_water_mark timestamptz, OUT drift interval,
	OUT ids_issued bigint, OUT waits bigint, OUT refusals bigint, OUT mark_writes bigint)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
CREATE OR REPLACE FUNCTION snowflake_backends(
	OUT pid int, OUT ids_issued bigint, OUT last_id bigint, OUT waits bigint)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
CREATE OR REPLACE FUNCTION snowflake_internal_holders(OUT pid int, OUT transaction xid, OUT since timestamptz)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

CREATE OR REPLACE VIEW snowflake_status AS SELECT * FROM snowflake_status();
CREATE OR REPLACE VIEW snowflake_backends AS
	SELECT pid, ids_issued, last_id, waits, since AS holds_horizon_since, gid
	FROM snowflake_backends() FULL JOIN snowflake_internal_holders() USING (pid)
		LEFT JOIN pg_catalog.pg_prepared_xacts USING (transaction);

COMMENT ON FUNCTION snowflake_status(snowflake_layout, int)
	IS 'the state of the generator, for a layout and shard';
COMMENT ON FUNCTION snowflake_backends() IS 'what each backend has generated';
COMMENT ON FUNCTION snowflake_internal_holders() IS 'the transactions that hold back the horizon';
COMMENT ON VIEW snowflake_status IS 'the state of the generator, for snowflake_nextval()';
COMMENT ON VIEW snowflake_backends IS 'what each backend has generated, and who holds back the horizon';

-- For snowflake_check().  A role sees the sessions that it could see in snowflake_backends.
CREATE OR REPLACE FUNCTION snowflake_internal_horizon_problems() RETURNS TABLE (severity text, object text, problem text, hint text)
	LANGUAGE sql VOLATILE STRICT PARALLEL RESTRICTED ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
	SELECT 'warning', coalesce('process ' || pid, 'prepared transaction ' || quote_literal(gid)),
		format('its transaction has held back the horizon since %s', since),
		'Readers that poll get no later row until it ends. Commit it or roll it back, and consider idle_in_transaction_session_timeout.'
	FROM @extschema@.snowflake_internal_holders() LEFT JOIN pg_prepared_xacts USING (transaction)
	WHERE since < clock_timestamp() - interval '5 minutes' AND (pid IS NOT NULL OR gid IS NOT NULL)
$$;

COMMENT ON FUNCTION snowflake_internal_horizon_problems() IS 'internal: transactions that have long held back the horizon';
