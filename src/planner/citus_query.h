/*
 * citus_query.h
 *		Prepares a query for Citus's planner.
 */
#ifndef SNOWFLAKE_CITUS_QUERY_H
#define SNOWFLAKE_CITUS_QUERY_H

#include "nodes/pathnodes.h"

extern void citus_query_init(void);
extern void citus_query_check_first_call(const PlannerInfo *root,
										 const FuncExpr *call);

#endif
