/*
 * ddl_checks.h
 *		Refuses DDL that would give a table wrong ids.
 */
#ifndef SNOWFLAKE_DDL_CHECKS_H
#define SNOWFLAKE_DDL_CHECKS_H

extern void ddl_checks_init(void);

#endif
