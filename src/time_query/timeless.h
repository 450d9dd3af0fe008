/*
 * timeless.h
 *		The check that keeps a range of ids from taking in one without a time.
 */
#ifndef SNOWFLAKE_TIMELESS_H
#define SNOWFLAKE_TIMELESS_H

#include "nodes/pathnodes.h"

/*
 * A check's call of the decoder has this location, and is charged its real
 * cost so that scans do not turn parallel too soon.  To the server, every
 * negative location means "unknown".
 */
#define CHEAP_CALL (-2)

extern List *timeless_checks(List *calls, List *conditions);
extern void timeless_decode_last(PlannerInfo *root, RelOptInfo *rel);
extern Expr *timeless_or(const FuncExpr *call, Expr *condition);

#endif
