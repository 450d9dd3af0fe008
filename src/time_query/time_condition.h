/*
 * time_condition.h
 *		The condition on an id that equals a comparison of its time.
 */
#ifndef SNOWFLAKE_TIME_CONDITION_H
#define SNOWFLAKE_TIME_CONDITION_H

#include "nodes/pathnodes.h"

typedef struct TimeRewrite
{
	PlannerInfo *root;
	RelOptInfo *rel; /* whose ids to look for; NULL for any table's */
	Oid decoder;	 /* a function of ours, once something is rewritten */
} TimeRewrite;

/* Returns a new condition, or the same pointer if there is nothing to do. */
extern Node *time_condition_rewrite(TimeRewrite *rewrite, Node *condition);
extern Node *time_condition_for_child(PlannerInfo *root, OpExpr *op);

#endif
