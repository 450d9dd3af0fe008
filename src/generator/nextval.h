/*
 * nextval.h
 *		The SQL functions that hand out ids.
 */
#ifndef SNOWFLAKE_NEXTVAL_H
#define SNOWFLAKE_NEXTVAL_H

#include "fmgr.h"

extern int64 nextval_latest(void);
extern void nextval_discard(void);
extern PGDLLEXPORT Datum snowflake_nextval(PG_FUNCTION_ARGS);

#endif
