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
	Oid decoder;	 /* snowflake_timestamp() */
	RelOptInfo *rel; /* whose ids to look for; NULL for any table's */
} TimeRewrite;

/* Returns a new condition, or the same pointer if there is nothing to do. */
extern Node *time_condition_rewrite(const TimeRewrite *rewrite,
									Node *condition);

#endif
