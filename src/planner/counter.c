/*
 * counter.c
 *		The parts of the condition that guards counter ids; see counter_guard.c.
 */
#include "postgres.h"

#include "common/clock.h"
#include "common/restoring.h"
#include "catalog/layout_type.h"

PG_FUNCTION_INFO_V1(snowflake_internal_is_counter);
PG_FUNCTION_INFO_V1(snowflake_internal_is_counter_time);
PG_FUNCTION_INFO_V1(snowflake_internal_real_time);
PG_FUNCTION_INFO_V1(snowflake_internal_guard);

static bool is_counter_time(const Layout *layout, TimestampTz timestamp);

Datum
snowflake_internal_is_counter(PG_FUNCTION_ARGS)
{
	uint64 id = PG_GETARG_INT64(0);

	PG_RETURN_BOOL(id >> 40 == 0 &&
				   id < (uint64) layout_counters_end(PG_GETARG_LAYOUT(1)));
}

Datum
snowflake_internal_is_counter_time(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_counter_time(PG_GETARG_LAYOUT(1),
								   PG_GETARG_TIMESTAMPTZ(0)));
}

Datum
snowflake_internal_real_time(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 end = layout_counters_end(layout);

	if (is_counter_time(layout, PG_GETARG_TIMESTAMPTZ(0)) && !is_restoring())
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("cannot select a row by the time in its id, since the id holds no time"),
				errdetail("An id below %lld came from a counter, and only reads as the epoch of layout \"%s\", %s.",
						  (long long) end, layout_to_text(layout),
						  time_to_text(layout->epoch)),
				errhint("To take such rows on purpose, compare the id, as in id < snowflake_min_id(now() - interval '90 days', '%s'). To leave them, add AND id >= %lld.",
						layout_to_text(layout), (long long) end));
	PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

/* Its argument raises an error, or is of no interest. */
Datum
snowflake_internal_guard(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}

static bool
is_counter_time(const Layout *layout, TimestampTz timestamp)
{
	int64 time = time_from_timestamp(timestamp);

	return time >= layout->epoch &&
		   time <= layout_time(layout, layout_counters_end(layout) - 1);
}
