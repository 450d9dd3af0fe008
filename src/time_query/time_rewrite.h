/*
 * time_rewrite.h
 *		Where the planner lets us turn conditions on time into ones on the id.
 */
#ifndef SNOWFLAKE_TIME_REWRITE_H
#define SNOWFLAKE_TIME_REWRITE_H

#include "nodes/pathnodes.h"

extern void time_rewrite_conditions(PlannerInfo *root, RelOptInfo *rel);
extern Node *time_rewrite_for_branch(PlannerInfo *root, FuncExpr *marker);

#endif
