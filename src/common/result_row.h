/*
 * result_row.h
 *		Returning rows from a function with OUT parameters.
 *
 * SQL of another version than this library may declare more columns than we
 * fill in, and the server would then read past the end of our arrays.  So the
 * macros take arrays, not pointers, and check their length.
 */
#ifndef SNOWFLAKE_RESULT_ROW_H
#define SNOWFLAKE_RESULT_ROW_H

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "common/version.h"

/* The one row that a function returns. */
#define result_row(fcinfo, values, nulls)                                     \
	result_form_row(fcinfo, values, nulls, lengthof(values))

/* One more row of a function that has called InitMaterializedSRF(). */
#define result_add_row(fcinfo, values, nulls)                                 \
	result_store_row(fcinfo, values, nulls, lengthof(values))

static inline void
result_check_columns(FunctionCallInfo fcinfo, TupleDesc type, int columns)
{
	if (type->natts != columns)
		version_refuse(psprintf("Function %s is declared with %d result columns, and the library returns %d.",
								get_func_name(fcinfo->flinfo->fn_oid),
								type->natts, columns));
}

static inline Datum
result_form_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls,
				int columns)
{
	FmgrInfo *call = fcinfo->flinfo;

	/* Finding the row's type costs far more than filling it, so keep it. */
	if (call->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(call->fn_mcxt);
		TupleDesc type;

		if (get_call_result_type(fcinfo, NULL, &type) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		result_check_columns(fcinfo, type, columns);
		call->fn_extra = BlessTupleDesc(type);
		MemoryContextSwitchTo(previous);
	}
	return HeapTupleGetDatum(heap_form_tuple(call->fn_extra, values, nulls));
}

static inline void
result_store_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls,
				 int columns)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	result_check_columns(fcinfo, result->setDesc, columns);
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

#endif
