/*
 * ddl_checks.h
 *		Refuses DDL that would have ids read in the wrong layout.
 */
#ifndef SNOWFLAKE_DDL_CHECKS_H
#define SNOWFLAKE_DDL_CHECKS_H

#include "nodes/parsenodes.h"

extern bool ddl_is_checked(const Node *statement);
extern void ddl_check_table(Oid table, CommandId first_command);
extern void ddl_check_rewrite(Oid table);
extern void ddl_check_result(const Node *statement, CommandId first_command);

#endif
