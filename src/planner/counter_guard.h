/*
 * counter_guard.h
 *		The condition that keeps rows from being selected by a time they lack.
 */
#ifndef SNOWFLAKE_COUNTER_GUARD_H
#define SNOWFLAKE_COUNTER_GUARD_H

#include "nodes/pathnodes.h"

/* Also repeat the conditions that have no time in them. */
#define GUARD_AFTER_ALL (1 << 0)
/* Do not use the id, since the rows may be grouped by its time. */
#define GUARD_BY_TIME (1 << 1)
/* Guard only the times that were computed elsewhere, as by a subquery. */
#define GUARD_INDIRECT (1 << 2)

extern Expr *counter_guard(PlannerInfo *root, List *conditions, int flags);

#endif
