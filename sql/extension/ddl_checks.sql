-- Without preloading, these load the library for DDL that can change a column's layout,
-- so that the library can check it.  They do nothing once it is loaded.  See utility.c.

CREATE OR REPLACE FUNCTION snowflake_internal_notice_ddl() RETURNS event_trigger
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

DO $$
DECLARE
	moment text;
BEGIN
	FOREACH moment IN ARRAY '{start, end}'::pg_catalog.text[] LOOP
		CONTINUE WHEN EXISTS (SELECT FROM pg_catalog.pg_event_trigger WHERE evtname = pg_catalog.concat('snowflake_ddl_', moment));
		EXECUTE pg_catalog.replace($trigger$
			CREATE EVENT TRIGGER snowflake_ddl_MOMENT ON ddl_command_MOMENT
				WHEN TAG IN ('ALTER DOMAIN', 'ALTER FOREIGN TABLE', 'ALTER TABLE', 'CREATE FOREIGN TABLE', 'CREATE INDEX',
					'CREATE SCHEMA', 'CREATE TABLE', 'CREATE TRIGGER')
				EXECUTE FUNCTION @extschema@.snowflake_internal_notice_ddl()$trigger$, 'MOMENT', moment);
	END LOOP;
END
$$;

COMMENT ON FUNCTION snowflake_internal_notice_ddl() IS 'internal: check DDL that began before the library was loaded';
COMMENT ON EVENT TRIGGER snowflake_ddl_start IS 'loads the snowflake library for DDL';
COMMENT ON EVENT TRIGGER snowflake_ddl_end IS 'checks the DDL that loaded the snowflake library';
