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

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/rangetypes.h"

#include "common/clock.h"
#include "catalog/layout_type.h"
#include "time_query/wide_limit.h"

/* Bounds are kept within these days from 2000, so that nothing overflows. */
#define FIRST_DAY (-20000)
#define LAST_DAY 100000000

#define MAX_SPAN (4000 * USECS_PER_DAY)
#define MAX_CONVERSIONS 16

/* A time zone may be up to a week from UTC, and an hour more in summer. */
#define MAX_OFFSET (7 * USECS_PER_DAY + USECS_PER_HOUR)

/* A statement asks the same for each partition, and perhaps for every row. */
typedef struct Answer
{
	TimestampTz statement; /* when it started */
	int64 bound;
	int64 span;
	pg_tz *session_zone;
	char zone[TZ_STRLEN_MAX + 1];
	int64 offsets[2]; /* of the zone and the session, near the bound */
	int64 spread;	  /* by how much those vary there */
} Answer;

PG_FUNCTION_INFO_V1(snowflake_internal_wide_limit);

static int64 limit_near(const Layout *layout, int64 bound, bool is_upper,
						int64 span, int64 slack);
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
	static Answer answers[2];
	Answer *last = &answers[is_upper];

	if (span < 0 || span > MAX_SPAN || conversions > MAX_CONVERSIONS ||
		llabs(added[0]) + llabs(added[1]) > conversions)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot undo %d conversions of a time", conversions),
				errhint("Only the planner has a use for this function."));
	if (is_upper && bound >= LAST_DAY * USECS_PER_DAY)
		PG_RETURN_INT64(layout_last_id(layout));

	if (conversions > 0 &&
		(last->statement != GetCurrentStatementStartTimestamp() ||
		 last->bound != bound || last->span != span ||
		 last->session_zone != session_timezone ||
		 strcmp(last->zone, zone) != 0))
	{
		Answer next = {GetCurrentStatementStartTimestamp(), bound, span,
					   session_timezone};

		strlcpy(next.zone, zone, sizeof(next.zone));
		next.offsets[0] =
			*zone ? sample_offsets(zone, bound, span, &next.spread) : 0;
		next.offsets[1] = sample_offsets(NULL, bound, span, &next.spread);
		*last = next;
	}
	bound -= added[0] * last->offsets[0] + added[1] * last->offsets[1];
	PG_RETURN_INT64(limit_near(layout, bound, is_upper, span,
							   conversions * last->spread));
}

/* A wider limit that holds in every time zone, and so can be kept in a plan. */
int64
wide_limit_anywhere(const Layout *layout, const Const *bound, bool is_upper,
					const Calendar *calendar)
{
	int64 time = read_bound(bound->constvalue, bound->consttype, is_upper);

	if (is_upper && time >= LAST_DAY * USECS_PER_DAY)
		return layout_last_id(layout);
	return limit_near(layout, time, is_upper, calendar->span,
					  calendar->conversions * MAX_OFFSET);
}

static int64
limit_near(const Layout *layout, int64 bound, bool is_upper, int64 span,
		   int64 slack)
{
	int64 limit =
		is_upper
			? layout_max_id(layout, time_from_timestamp(bound + span + slack))
			: layout_min_id(layout, time_from_timestamp(bound - slack));

	if (is_upper)
		return Max(limit, layout_counters_end(layout) - 1);
	return limit > 0 ? limit : PG_INT64_MIN;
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
