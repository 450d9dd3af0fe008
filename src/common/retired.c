/*
 * retired.c
 *		Symbols that only the catalogs of earlier releases name.
 *
 * pg_upgrade creates such a catalog again, and fails if a symbol is missing.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/version.h"

#define RETIRED(symbol)                                                       \
	PG_FUNCTION_INFO_V1(symbol);                                              \
	Datum symbol(PG_FUNCTION_ARGS)                                            \
	{                                                                         \
		version_refuse("Function " #symbol " is of an earlier version.");     \
		PG_RETURN_NULL();                                                     \
	}

RETIRED(snowflake_internal_for_branch)
RETIRED(snowflake_internal_forgotten)
RETIRED(snowflake_internal_guard)
RETIRED(snowflake_internal_is_counter)
RETIRED(snowflake_internal_is_counter_time)
RETIRED(snowflake_internal_real_time)
RETIRED(snowflake_internal_undecided_layout)

/* Version 2.0's event triggers call this for all DDL, until the update. */
PG_FUNCTION_INFO_V1(snowflake_internal_notice_ddl);
Datum
snowflake_internal_notice_ddl(PG_FUNCTION_ARGS)
{
	PG_RETURN_VOID();
}
