/*
 * timeless.h
 *		The check that keeps a range of ids from taking in one without a time.
 */
#ifndef SNOWFLAKE_TIMELESS_H
#define SNOWFLAKE_TIMELESS_H

#include "nodes/primnodes.h"

/*
 * A call of the decoder with this location is charged its real cost.  To the
 * server, every negative location means "unknown".
 */
#define CHEAP_CALL (-2)

extern List *timeless_checks(List *calls, List *conditions, bool is_cheap);
extern Expr *timeless_or(const FuncExpr *call, Expr *condition);

#endif
