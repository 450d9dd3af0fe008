/*
 * counter_guard.h
 *		The condition that keeps rows from being selected by a time they lack.
 */
#ifndef SNOWFLAKE_COUNTER_GUARD_H
#define SNOWFLAKE_COUNTER_GUARD_H

#include "nodes/pathnodes.h"

extern Expr *counter_guard(PlannerInfo *root, List *conditions,
						   bool after_all);

#endif
