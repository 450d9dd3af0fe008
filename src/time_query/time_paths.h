/*
 * time_paths.h
 *		Offers an index on the id as a way to read rows in order of time.
 */
#ifndef SNOWFLAKE_TIME_PATHS_H
#define SNOWFLAKE_TIME_PATHS_H

#include "nodes/pathnodes.h"

extern void time_paths_add(PlannerInfo *root, RelOptInfo *rel);

#endif
