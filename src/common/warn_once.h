/*
 * warn_once.h
 *		Keeps a warning that has one cause from being repeated.
 */
#ifndef SNOWFLAKE_WARN_ONCE_H
#define SNOWFLAKE_WARN_ONCE_H

extern void warn_once(int sqlstate, const char *message, const char *detail,
					  const char *hint);

#endif
