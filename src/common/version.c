/*
 * version.c
 *		Errors for SQL that this library cannot serve.
 *
 * Installing a package replaces the files at once, but a server keeps the
 * library that it has loaded.  And a standby replays its primary's update
 * whatever library it has.  So the two versions can differ.
 */
#include "postgres.h"

#include "pure/scan.h"
#include "common/version.h"

/* A later version may store its mark in a way that we would misread. */
void
version_require(const char *sql_version)
{
	if (version_number(sql_version) > version_number(SNOWFLAKE_VERSION))
		version_refuse(psprintf("The extension is at version %.20s.",
								sql_version));
}

/* The fact is a sentence that says how the difference showed. */
void
version_refuse(const char *fact)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("snowflake library %s does not match the extension in this database",
				   SNOWFLAKE_VERSION),
			errdetail("%s", fact),
			errhint("If the extension is the older one, run ALTER EXTENSION snowflake UPDATE. Otherwise install its package, and restart the server."));
}

/* The text is "major.minor".  Any other text counts as the latest version. */
int64
version_number(const char *text)
{
	int64 major;
	int64 minor;

	if (scan_number(&text, &major) == 0 || !scan_char(&text, '.') ||
		scan_number(&text, &minor) == 0 || Max(major, minor) > PG_INT32_MAX)
		return PG_INT64_MAX;
	return major << 32 | minor;
}
