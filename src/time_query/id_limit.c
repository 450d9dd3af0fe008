/*
 * id_limit.c
 *		snowflake_id_limit(): where a comparison of times cuts a layout's ids.
 *
 * The result is the first id whose time is > or >= a bound, or NULL if there
 * is none; or the last id whose time is < or <= the bound.  The comparison
 * means exactly what the server's own, of a timestamptz with the bound's type,
 * means: the planner puts one in place of the other.
 *
 * An id that holds no time may belong to any time before the layout's first.
 * So no upper limit leaves it out, nor a lower limit from before the epoch.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/date.h"

#include "common/clock.h"
#include "common/compat.h"
#include "catalog/layout_type.h"

PG_FUNCTION_INFO_V1(snowflake_id_limit_timestamptz);
PG_FUNCTION_INFO_V1(snowflake_id_limit_timestamp);
PG_FUNCTION_INFO_V1(snowflake_id_limit_date);

static Datum id_limit(FunctionCallInfo fcinfo, TimestampTz bound,
					  bool was_finite);
static int64 last_id_before(const Layout *layout, TimestampTz bound,
							bool was_finite, bool or_at);

Datum
snowflake_id_limit_timestamptz(PG_FUNCTION_ARGS)
{
	return id_limit(fcinfo, PG_GETARG_TIMESTAMPTZ(1), false);
}

Datum
snowflake_id_limit_timestamp(PG_FUNCTION_ARGS)
{
	Timestamp bound = PG_GETARG_TIMESTAMP(1);

	return id_limit(fcinfo, timestamp_saturating(bound),
					!TIMESTAMP_NOT_FINITE(bound));
}

Datum
snowflake_id_limit_date(PG_FUNCTION_ARGS)
{
	DateADT bound = PG_GETARG_DATEADT(1);

	return id_limit(fcinfo, date_saturating(bound), !DATE_NOT_FINITE(bound));
}

static Datum
id_limit(FunctionCallInfo fcinfo, TimestampTz bound, bool was_finite)
{
	const char *op = text_to_cstring(PG_GETARG_TEXT_PP(0));
	const Layout *layout = PG_GETARG_LAYOUT(2);
	bool later = op[0] == '>';
	int64 last;

	if ((!later && op[0] != '<') ||
		(op[1] != '\0' && strcmp(op + 1, "=") != 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown comparison \"%s\"", op),
				errhint("Use <, <=, >= or >."));

	/* The bound's own instant is below the cut for <= and for >. */
	last = last_id_before(layout, bound, was_finite, later != (op[1] == '='));
	if (!later)
		PG_RETURN_INT64(Max(last, layout_counters_end(layout) - 1));
	if (last == layout_last_id(layout))
		PG_RETURN_NULL();
	PG_RETURN_INT64(last < 0 ? PG_INT64_MIN : last + 1);
}

/*
 * A finite bound that overflowed when it was converted is later than every
 * finite time, but still earlier than infinity.
 */
static int64
last_id_before(const Layout *layout, TimestampTz bound, bool was_finite,
			   bool or_at)
{
	if (TIMESTAMP_IS_NOBEGIN(bound))
		return -1;
	if (TIMESTAMP_IS_NOEND(bound) && (was_finite || !or_at))
		bound = END_TIMESTAMP - 1;
	else if (!or_at)
		bound--;
	return layout_max_id(layout, time_from_timestamp(bound));
}
