/*
 * library.c
 *		The check with which every install and update script begins.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "common/version.h"
#include "state/shmem.h"

PG_FUNCTION_INFO_V1(snowflake_internal_require_library);

/*
 * Without preloading, older connections may still generate with an older
 * library.  They would refuse the new SQL, so the update has to wait.
 */
Datum
snowflake_internal_require_library(PG_FUNCTION_ARGS)
{
	version_require(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	if (shmem_conflicts())
		shmem_refuse();
	PG_RETURN_VOID();
}
