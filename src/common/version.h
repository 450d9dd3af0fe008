/*
 * version.h
 *		This library's version.
 */
#ifndef SNOWFLAKE_VERSION_H
#define SNOWFLAKE_VERSION_H

#define SNOWFLAKE_VERSION "3.0"

extern int64 version_number(const char *text);
extern void version_require(const char *sql_version);
extern void version_refuse(const char *fact);

#endif
