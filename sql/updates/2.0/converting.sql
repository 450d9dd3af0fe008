-- snowflake_convert() and snowflake_convert_schema() gain arguments that have defaults.
--
-- Dropping them would lose users' grants and revokes, and would fail under a user's view.  Grants that this
-- script made again would count as initial privileges, which dumps leave out.  So change the two signatures in
-- the catalog, as the update scripts of contrib do.  The planner adds the new defaults to a stored call.
--
-- These empty bodies release the internal functions, and stand in for a function that 1.0 lacks.
-- Today's definitions replace them later in the same script.

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace,
	layout snowflake_layout DEFAULT NULL, dry_run boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql AS '';

UPDATE pg_catalog.pg_proc
SET proargtypes = pg_catalog.array_to_string(types::pg_catalog.oid[], ' ')::pg_catalog.oidvector,
	pronargs = 5, proargnames = names, pronargdefaults = 0, proargdefaults = NULL
FROM (VALUES
	('@extschema@.snowflake_convert(regclass, name, @extschema@.snowflake_layout, boolean)'::pg_catalog.regprocedure,
		ARRAY['regclass', 'name', '@extschema@.snowflake_layout', 'boolean', 'boolean']::pg_catalog.regtype[],
		'{tbl, col, layout, dry_run, force}'::pg_catalog.text[]),
	('@extschema@.snowflake_convert_schema(regnamespace, @extschema@.snowflake_layout, boolean)',
		ARRAY['regnamespace', '@extschema@.snowflake_layout', 'boolean', 'boolean', 'regclass[]']::pg_catalog.regtype[],
		'{schema, layout, dry_run, force, exclude}')) AS change (function, types, names)
WHERE oid OPERATOR(pg_catalog.=) function::pg_catalog.oid;

DROP FUNCTION IF EXISTS
	snowflake_internal_convert(regclass[], name[], snowflake_layout, boolean, text),
	snowflake_internal_serial_keys(regnamespace, snowflake_layout),
	snowflake_internal_check_ids(pg_attribute[], snowflake_layout, boolean),
	snowflake_internal_sequence_steps(pg_attribute[]),
	snowflake_internal_suspects(pg_attribute[], pg_attribute[]),
	snowflake_internal_warn(pg_attribute[], pg_attribute[]);
