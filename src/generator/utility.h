/*
 * utility.h
 *		Our hook for utility statements.
 */
#ifndef SNOWFLAKE_UTILITY_H
#define SNOWFLAKE_UTILITY_H

/* Is the innermost utility statement a COPY FROM? */
extern bool in_copy_from;

extern void utility_init(void);

#endif
