/*
 * wide_limit.c
 *		A rough limit for the ids whose converted time meets a bound.
 *
 * The conversions are those of time_calendar.c: they truncate the time, and
 * add or subtract the offsets of the session's time zone and of one other.  We
 * undo them roughly.  The limit may let in too many ids, but never too few.
 * It treats ids that hold no time as id_limit.c does.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/rangetypes.h"

#include "common/clock.h"
#include "catalog/layout_type.h"

/* Bounds are kept within these days from 2000, so that nothing overflows. */
#define FIRST_DAY (-20000)
#define LAST_DAY 100000000

#define MAX_SPAN (4000 * USECS_PER_DAY)
#define MAX_CONVERSIONS 16

/* A scan without an index asks the same for every row. */
typedef struct Answer
{
	int64 bound;
	pg_tz *session_zone;
	char zone[TZ_STRLEN_MAX + 1];
	int64 offsets[2]; /* of the zone and the session, near the bound */
	int64 spread;	  /* by how much those vary there */
} Answer;

PG_FUNCTION_INFO_V1(snowflake_internal_wide_limit);

static int64 read_bound(Datum value, Oid type, bool is_upper);
static int64 sample_offsets(const char *zone, int64 bound, int64 span,
							int64 *spread);

/*
 * The arguments are: whether to give the upper limit, the bound, the most that
 * truncation takes away, the other zone or '', how often each of the two
 * zones' offsets is added on balance, how many conversions there are, and the
 * layout.
 */
Datum
snowflake_internal_wide_limit(PG_FUNCTION_ARGS)
{
	bool is_upper = PG_GETARG_BOOL(0);
	int64 bound = read_bound(PG_GETARG_DATUM(1),
							 get_fn_expr_argtype(fcinfo->flinfo, 1), is_upper);
	int64 span = PG_GETARG_INT64(2);
	char *zone = text_to_cstring(PG_GETARG_TEXT_PP(3));
	int64 added[] = {PG_GETARG_INT32(4), PG_GETARG_INT32(5)};
	int conversions = PG_GETARG_INT32(6);
	const Layout *layout = PG_GETARG_LAYOUT(7);
	Answer *last = fcinfo->flinfo->fn_extra;
	int64 slack;
	int64 limit;

	if (span < 0 || span > MAX_SPAN || conversions > MAX_CONVERSIONS ||
		llabs(added[0]) + llabs(added[1]) > conversions)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot undo %d conversions of a time", conversions),
				errhint("Only the planner has a use for this function."));
	if (is_upper && bound >= LAST_DAY * USECS_PER_DAY)
		PG_RETURN_INT64(layout_last_id(layout));

	if (last == NULL)
		last = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Answer));
	if (conversions > 0 &&
		(last->bound != bound || last->session_zone != session_timezone ||
		 strcmp(last->zone, zone) != 0))
	{
		Answer next = {bound, session_timezone};

		strlcpy(next.zone, zone, sizeof(next.zone));
		next.offsets[0] =
			*zone ? sample_offsets(zone, bound, span, &next.spread) : 0;
		next.offsets[1] = sample_offsets(NULL, bound, span, &next.spread);
		*last = next;
	}
	bound -= added[0] * last->offsets[0] + added[1] * last->offsets[1];
	slack = conversions * last->spread;
	if (is_upper)
	{
		limit =
			layout_max_id(layout, time_from_timestamp(bound + span + slack));
		PG_RETURN_INT64(Max(limit, layout_counters_end(layout) - 1));
	}
	limit = layout_min_id(layout, time_from_timestamp(bound - slack));
	PG_RETURN_INT64(limit > 0 ? limit : PG_INT64_MIN);
}

/* In microseconds from 2000, whichever time zone it is meant in. */
static int64
read_bound(Datum value, Oid type, bool is_upper)
{
	TypeCacheEntry *range;
	RangeBound ends[2];
	bool is_empty;

	if (type == DATEOID)
		return Min(Max(DatumGetDateADT(value), FIRST_DAY), LAST_DAY) *
			   USECS_PER_DAY;
	if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return Min(Max(DatumGetInt64(value), FIRST_DAY * USECS_PER_DAY),
				   LAST_DAY * USECS_PER_DAY);
	if (type != DATERANGEOID && type != TSRANGEOID && type != TSTZRANGEOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot compare a time with type %s",
					   format_type_be(type)),
				errhint("Pass a date or timestamp, or a range of them."));

	range = lookup_type_cache(type, TYPECACHE_RANGE_INFO);
	range_deserialize(range, DatumGetRangeTypeP(value), &ends[0], &ends[1],
					  &is_empty);
	if (is_empty || ends[is_upper].infinite)
		return (is_upper && !is_empty ? LAST_DAY : FIRST_DAY) * USECS_PER_DAY;
	return read_bound(ends[is_upper].val, range->rngelemtype->type_id,
					  is_upper);
}

/*
 * The zone's least offset around both ends of the span; NULL is the session's
 * zone.  Adds to *spread how much greater it gets there.
 */
static int64
sample_offsets(const char *zone, int64 bound, int64 span, int64 *spread)
{
	static const int days[] = {-16, -2, 0, 2, 16};
	int64 least = PG_INT64_MAX;
	int64 most = PG_INT64_MIN;

	for (int i = 0; i < 2 * (int) lengthof(days); i++)
	{
		TimestampTz at = bound + (i % 2) * span + days[i / 2] * USECS_PER_DAY;
		Timestamp local =
			DatumGetTimestamp(zone
								  ? DirectFunctionCall2(timestamptz_zone,
														CStringGetTextDatum(zone),
														TimestampTzGetDatum(at))
								  : DirectFunctionCall1(timestamptz_timestamp,
														TimestampTzGetDatum(at)));

		least = Min(least, local - at);
		most = Max(most, local - at);
	}
	*spread += most - least;
	return least;
}
