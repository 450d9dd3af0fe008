/*
 * result_row.h
 *		Returning one row from a function with OUT parameters.
 */
#ifndef SNOWFLAKE_RESULT_ROW_H
#define SNOWFLAKE_RESULT_ROW_H

#include "access/htup_details.h"
#include "funcapi.h"

static inline Datum
result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	FmgrInfo *call = fcinfo->flinfo;

	/* Finding the row's type costs far more than filling it, so keep it. */
	if (call->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(call->fn_mcxt);
		TupleDesc type;

		if (get_call_result_type(fcinfo, NULL, &type) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		call->fn_extra = BlessTupleDesc(type);
		MemoryContextSwitchTo(previous);
	}
	return HeapTupleGetDatum(heap_form_tuple(call->fn_extra, values, nulls));
}

#endif
