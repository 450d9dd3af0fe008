/*
 * guard_places.h
 *		Puts a guard for counter ids beside each list of conditions.
 */
#ifndef SNOWFLAKE_GUARD_PLACES_H
#define SNOWFLAKE_GUARD_PLACES_H

#include "nodes/pathnodes.h"

extern void guard_query(PlannerInfo *root, const RelOptInfo *table);
extern void guard_after_joins(PlannerInfo *root);
extern Expr *guard_for_branch(PlannerInfo *root, Expr *condition);
extern void guard_restrictions(PlannerInfo *root, List *restrictions);
extern void guard_list(PlannerInfo *root, Node *conditions);

#endif
