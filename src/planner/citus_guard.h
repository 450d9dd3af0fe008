/*
 * citus_guard.h
 *		Writes the guards for counter ids into a query that Citus will plan.
 */
#ifndef SNOWFLAKE_CITUS_GUARD_H
#define SNOWFLAKE_CITUS_GUARD_H

#include "nodes/pathnodes.h"

extern void citus_guard_query(Query *query, PlannerInfo *top);

#endif
