/*
 * version.c
 *		Errors for SQL that is newer than this library.
 *
 * Installing a package replaces the files at once, but a server keeps the
 * library that it has loaded.  And a standby replays its primary's update
 * whatever library it has.  So the two versions can differ.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/version.h"

PG_FUNCTION_INFO_V1(snowflake_serves_1_1);

/*
 * Never called.  An install or update script looks for the symbol of its
 * version: see sql/extension/library_check.sql.
 */
Datum
snowflake_serves_1_1(PG_FUNCTION_ARGS)
{
	PG_RETURN_VOID();
}

/* A later version may store its mark in a way that we would misread. */
SqlVersion
version_parse(const char *text)
{
	if (strcmp(text, "1.0") == 0)
		return SQL_1_0;
	if (strcmp(text, "1.1") != 0)
		version_refuse(psprintf("The extension is at version %s.", text));
	return SQL_1_1;
}

/* The fact is a sentence that says how the difference showed. */
void
version_refuse(const char *fact)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("snowflake library %s does not match the extension in this database",
				   SNOWFLAKE_VERSION),
			errdetail("%s", fact),
			errhint("Install the package for the version in pg_extension, and restart the server."));
}
