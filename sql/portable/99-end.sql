EXECUTE snowflake_internal_grants();
PERFORM set_config('role', caller_role, true), set_config('search_path', caller_path, true);
END
$portable$;
