/*
 * nextval.c
 *		The SQL functions that hand out ids.
 */
#include "postgres.h"

#include "funcapi.h"

#include "catalog/layout_type.h"
#include "shard/shard.h"
#include "generator/generator.h"
#include "generator/nextval.h"

PG_FUNCTION_INFO_V1(snowflake_nextval);
PG_FUNCTION_INFO_V1(snowflake_nextvals);
PG_FUNCTION_INFO_V1(snowflake_currval);

static int64 current_id = -1;

/* This is snowflake_next_id() too, which may have fewer arguments. */
Datum
snowflake_nextval(PG_FUNCTION_ARGS)
{
	/* SQL can pass only a null for the last argument of the twin for COPY. */
	if (unlikely(PG_NARGS() == 3) && PG_ARGISNULL(2))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("only COPY can call snowflake_nextval_in_copy"),
				errhint("Call snowflake_nextval() instead."));
	current_id =
		generator_next(layout_argument(fcinfo, 0), shard_argument(fcinfo, 1));
	PG_RETURN_INT64(current_id);
}

Datum
snowflake_nextvals(PG_FUNCTION_ARGS)
{
	const Layout *layout = layout_argument(fcinfo, 1);
	FuncCallContext *call;

	if (SRF_IS_FIRSTCALL())
	{
		if (PG_ARGISNULL(0))
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("number of ids must not be null"),
					errhint("Ask for zero or more ids."));
		if (PG_GETARG_INT64(0) < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot generate %lld ids",
						   (long long) PG_GETARG_INT64(0)),
					errhint("Ask for zero or more ids."));
		SRF_FIRSTCALL_INIT()->max_calls = PG_GETARG_INT64(0);
	}

	call = SRF_PERCALL_SETUP();
	if (call->call_cntr >= call->max_calls)
		SRF_RETURN_DONE(call);
	current_id = generator_next(layout, shard_argument(fcinfo, 2));
	SRF_RETURN_NEXT(call, Int64GetDatum(current_id));
}

Datum
snowflake_currval(PG_FUNCTION_ARGS)
{
	if (current_id < 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this session has not generated a snowflake id yet"),
				errhint("Call snowflake_nextval() first, or use INSERT ... RETURNING."));
	PG_RETURN_INT64(current_id);
}

/* The id that this session drew last, or -1. */
int64
nextval_latest(void)
{
	return current_id;
}

/* A pooler's DISCARD must not leave one client's id to the next. */
void
nextval_discard(void)
{
	current_id = -1;
}
