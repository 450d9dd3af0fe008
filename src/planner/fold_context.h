/*
 * fold_context.h
 *		Tells whose expression the planner is folding.
 */
#ifndef SNOWFLAKE_FOLD_CONTEXT_H
#define SNOWFLAKE_FOLD_CONTEXT_H

#include "nodes/pathnodes.h"

extern bool fold_is_of_definition(const PlannerInfo *root);
extern PlannerInfo *fold_outside_exists(PlannerInfo *root);
extern bool fold_may_be_of_from(const PlannerInfo *root, Node *value);

#endif
