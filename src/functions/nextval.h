/*
 * nextval.h
 *		The SQL functions that hand out ids.
 */
#ifndef SNOWFLAKE_NEXTVAL_H
#define SNOWFLAKE_NEXTVAL_H

#include "catalog/layout_type.h"

extern int64 nextval_latest(void);
extern void nextval_discard(void);
extern PGDLLEXPORT Datum snowflake_nextval(PG_FUNCTION_ARGS);
extern const Layout *layout_argument(FunctionCallInfo fcinfo, int n);
extern int64 shard_argument(FunctionCallInfo fcinfo, int n);

#endif
