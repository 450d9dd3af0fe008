/*
 * function_beside.h
 *		Finds a function of ours, by its exact types, in the schema of another.
 */
#ifndef SNOWFLAKE_FUNCTION_BESIDE_H
#define SNOWFLAKE_FUNCTION_BESIDE_H

#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

static inline Oid
function_beside(Oid other, const char *name, const Oid *types, int count)
{
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
						CStringGetDatum(name),
						PointerGetDatum(buildoidvector(types, count)),
						ObjectIdGetDatum(get_func_namespace(other)));

	if (!OidIsValid(function))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("function \"%s\" of extension \"snowflake\" is missing",
					   name),
				errhint("Rename the function back to %s.", name));
	return function;
}

#endif
