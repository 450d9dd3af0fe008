/*
 * time_source.h
 *		Finds the values in a condition that are the time of a column's id.
 */
#ifndef SNOWFLAKE_TIME_SOURCE_H
#define SNOWFLAKE_TIME_SOURCE_H

#include "nodes/pathnodes.h"

typedef struct TimeSource
{
	Node *time; /* as it stands in the condition */
	Node *id;	/* NULL if the time was computed elsewhere, as by a subquery */
	Node *layout;
	Oid decoder;
} TimeSource;

extern bool time_source(PlannerInfo *root, Node *node, TimeSource *source);
extern PlannerInfo *unplanned_root(Query *query, PlannerInfo *parent);
extern PlannerInfo *root_of_cte(PlannerInfo *root, const RangeTblEntry *entry);

#endif
