/*
 * id_before.c
 *		snowflake_id_before(): where a time cuts a layout's ids in two.
 *
 * The result is the last id whose time is before the bound (or at it, if
 * asked), or -1.  "Before" means exactly what the server's own comparison of
 * a timestamptz with the bound's type means, since the planner puts one in
 * place of the other.
 */
#include "postgres.h"

#include "utils/date.h"

#include "clock.h"
#include "layout_type.h"

PG_FUNCTION_INFO_V1(snowflake_id_before_timestamptz);
PG_FUNCTION_INFO_V1(snowflake_id_before_timestamp);
PG_FUNCTION_INFO_V1(snowflake_id_before_date);

static Datum id_before(FunctionCallInfo fcinfo, TimestampTz bound,
					   int overflow);

Datum
snowflake_id_before_timestamptz(PG_FUNCTION_ARGS)
{
	return id_before(fcinfo, PG_GETARG_TIMESTAMPTZ(0), 0);
}

Datum
snowflake_id_before_timestamp(PG_FUNCTION_ARGS)
{
	int overflow;
	TimestampTz bound =
		timestamp2timestamptz_opt_overflow(PG_GETARG_TIMESTAMP(0), &overflow);

	return id_before(fcinfo, bound, overflow);
}

Datum
snowflake_id_before_date(PG_FUNCTION_ARGS)
{
	int overflow;
	TimestampTz bound =
		date2timestamptz_opt_overflow(PG_GETARG_DATEADT(0), &overflow);

	return id_before(fcinfo, bound, overflow);
}

/* A bound that overflowed is beyond every finite time, but is not infinite. */
static Datum
id_before(FunctionCallInfo fcinfo, TimestampTz bound, int overflow)
{
	bool or_at = PG_GETARG_BOOL(1);

	if (overflow < 0 || TIMESTAMP_IS_NOBEGIN(bound))
		PG_RETURN_INT64(-1);
	if (overflow > 0 || (TIMESTAMP_IS_NOEND(bound) && !or_at))
		bound = END_TIMESTAMP - 1;
	else if (!or_at)
		bound--;
	PG_RETURN_INT64(layout_max_id(PG_GETARG_LAYOUT(2),
								  time_from_timestamp(bound)));
}
