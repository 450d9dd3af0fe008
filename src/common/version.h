/*
 * version.h
 *		This library's version, and the SQL versions that it serves.
 */
#ifndef SNOWFLAKE_VERSION_H
#define SNOWFLAKE_VERSION_H

#define SNOWFLAKE_VERSION "1.1"

/* The version of the extension's SQL in a database. */
typedef enum SqlVersion
{
	SQL_1_0,
	SQL_1_1
} SqlVersion;

extern SqlVersion version_parse(const char *text);
extern void version_refuse(const char *fact);

#endif
