EXECUTE @home.snowflake_internal_grants();
END
$script$;

------------------------------------------------------------------------------
-- Running the text above
------------------------------------------------------------------------------
BEGIN
PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF home IS NULL OR strpos(home, '@') > 0 THEN
	RAISE invalid_schema_name USING MESSAGE = concat('cannot create snowflake functions with search_path "', caller_path, '"'),
		HINT = 'Set search_path to the schema for these functions. It must exist, and have no at sign in its name.';
END IF;

-- Two copies of an application may migrate at the same time.
PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, home::regnamespace::int);

FOR found_object IN SELECT typnamespace::regnamespace AS schema, typtype FROM pg_type WHERE typname = 'snowflake_layout' LOOP
	IF found_object.schema = home::regnamespace AND found_object.typtype <> 'd' THEN
		RAISE duplicate_object USING MESSAGE = concat('schema ', home, ' has the snowflake extension'),
			HINT = 'Use the extension, or run this script in another schema and with another shard.';
	ELSIF to_regtype(home || '.snowflake_layout') IS NULL THEN
		RAISE WARNING USING MESSAGE = concat('schema ', found_object.schema, ' has snowflake functions too'),
			HINT = 'The two count separately, so give them different shards, or use only one.';
	END IF;
END LOOP;

-- Whoever owns an object with one of our names could make it run code for our callers.
FOR found_object IN SELECT name, owner::regrole FROM (SELECT proname, pronamespace, proowner FROM pg_proc
		UNION ALL SELECT typname, typnamespace, typowner FROM pg_type
		UNION ALL SELECT relname, relnamespace, relowner FROM pg_class) objects (name, schema, owner)
	WHERE schema = home::regnamespace AND pg_get_userbyid(owner) <> current_user
		AND name IN (SELECT (regexp_matches(script, 'snowflake_[a-z0-9_]+', 'g'))[1])
LOOP
	RAISE insufficient_privilege USING MESSAGE = concat(home, '.', found_object.name, ' belongs to role ', found_object.owner),
		HINT = concat('If that role installed snowflake, run SET ROLE ', found_object.owner,
			' and then this script. Otherwise drop the object, or use another schema.');
END LOOP;

-- The schema's name may hold quotes of either kind.  The text runs as a function, since an
-- error in a DO block would print all of it.
script := replace(script, repeat('$', 2), concat('$q', md5(home), '$'));
script := replace(replace(script, '''@home', left(quote_literal(home), -1)), '@home', home);
EXECUTE concat('CREATE FUNCTION ', home, '.snowflake_internal_install() RETURNS void LANGUAGE plpgsql',
	' SET client_min_messages = warning AS ', quote_literal(script));
EXECUTE concat('SELECT ', home, '.snowflake_internal_install(); DROP FUNCTION ', home, '.snowflake_internal_install()');
PERFORM set_config('search_path', caller_path, true);
END
$portable$;
