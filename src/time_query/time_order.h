/*
 * time_order.h
 *		Sorts by the id where a query sorts by the id's time.
 */
#ifndef SNOWFLAKE_TIME_ORDER_H
#define SNOWFLAKE_TIME_ORDER_H

#include "nodes/pathnodes.h"

extern void time_order_rewrite(PlannerInfo *root, const RelOptInfo *rel);

#endif
