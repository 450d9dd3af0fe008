/*
 * utility.h
 *		Our hook for utility statements.
 */
#ifndef SNOWFLAKE_UTILITY_H
#define SNOWFLAKE_UTILITY_H

#include "nodes/pathnodes.h"

/* Is the innermost utility statement a COPY FROM? */
extern bool in_copy_from;

extern void utility_init(void);
extern void utility_check_first_call(const PlannerInfo *root,
									 const FuncExpr *call);

#endif
