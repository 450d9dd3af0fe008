-- What the update from 1.0 does by hand.  The build appends every file of
-- sql/extension that the Makefile does not list as unchanged.

-- From now on the database's mark is stored in nanoseconds.
CREATE FUNCTION snowflake_mark_at_commit() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT snowflake_mark_at_commit();
DROP FUNCTION snowflake_mark_at_commit();
COMMENT ON SEQUENCE snowflake_mark IS 'a Unix time in ns, past every id committed in this database';
