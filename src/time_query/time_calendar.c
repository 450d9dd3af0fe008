/*
 * time_calendar.c
 *		Recognizes a time that is truncated, or put in a time zone.
 *
 * Reports compare such values, as in snowflake_timestamp(id)::date =
 * current_date.  wide_limit.c turns what we find into a range of ids.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"

#include "time_query/time_calendar.h"

#define MAX_DEPTH 4

static Node *peel_one(const FuncExpr *call, Calendar *calendar);
static bool convert(Calendar *calendar, Node *zone, int sign);
static bool truncate_to(Calendar *calendar, Node *unit);
static Node *integer(int value);

/*
 * Returns what is left of the value without its conversions.  Comparing a
 * local time with a timestamptz is one more conversion, in the session's zone.
 */
Node *
calendar_peel(Node *value, Oid bound_type, Calendar *calendar)
{
	Node *inner = value;
	int depth = 0;
	Node *next;

	*calendar = (Calendar){0};
	while (depth < MAX_DEPTH && IsA(inner, FuncExpr) &&
		   (next = peel_one((FuncExpr *) inner, calendar)) != NULL)
	{
		inner = next;
		depth++;
	}
	if (depth > 0 &&
		(exprType(value) == TIMESTAMPTZOID) != (bound_type == TIMESTAMPTZOID))
		convert(calendar, NULL, bound_type == TIMESTAMPTZOID ? -1 : 1);
	return inner;
}

/* For snowflake_internal_wide_limit(). */
List *
calendar_arguments(const Calendar *calendar, bool is_upper, Node *bound,
				   Node *layout)
{
	Node *span = (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
									Int64GetDatum(calendar->span), false,
									FLOAT8PASSBYVAL);
	Node *no_zone = (Node *) makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
									   CStringGetTextDatum(""), false, false);

	return list_concat(list_make4(makeBoolConst(is_upper, false),
								  copyObject(bound), span,
								  calendar->zone ? copyObject(calendar->zone)
												 : no_zone),
					   list_make4(integer(calendar->added[0]),
								  integer(calendar->added[1]),
								  integer(calendar->conversions),
								  copyObject(layout)));
}

/* The call's time argument, or NULL if we do not know the call. */
static Node *
peel_one(const FuncExpr *call, Calendar *calendar)
{
	Node *first = call->args ? linitial(call->args) : NULL;
	Node *zone = list_length(call->args) == 3 ? lthird(call->args) : NULL;

	switch (call->funcid)
	{
		case F_DATE_TIMESTAMPTZ:
			calendar->span += USECS_PER_DAY;
			return convert(calendar, NULL, 1) ? first : NULL;
		case F_DATE_TIMESTAMP:
			calendar->span += USECS_PER_DAY;
			return first;
		case F_TIMESTAMP_TIMESTAMPTZ:
			return convert(calendar, NULL, 1) ? first : NULL;
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
			return convert(calendar, first, 1) ? lsecond(call->args) : NULL;
		case F_TIMEZONE_TEXT_TIMESTAMP:
			return convert(calendar, first, -1) ? lsecond(call->args) : NULL;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
			return truncate_to(calendar, first) ? lsecond(call->args) : NULL;
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
			return truncate_to(calendar, first) &&
						   convert(calendar, zone, 1) &&
						   convert(calendar, zone, -1)
					   ? lsecond(call->args)
					   : NULL;
		default:
			return NULL;
	}
}

/* A NULL zone is the session's.  Fails for a second zone. */
static bool
convert(Calendar *calendar, Node *zone, int sign)
{
	if (zone != NULL && calendar->zone != NULL && !equal(zone, calendar->zone))
		return false;
	if (zone != NULL)
		calendar->zone = zone;
	calendar->added[zone == NULL] += sign;
	calendar->conversions++;
	return true;
}

/* Fails unless the unit is a constant, from a second to a year. */
static bool
truncate_to(Calendar *calendar, Node *unit)
{
	static const int seconds[][2] = {{DTK_SECOND, 1},
									 {DTK_MINUTE, SECS_PER_MINUTE},
									 {DTK_HOUR, SECS_PER_HOUR},
									 {DTK_DAY, SECS_PER_DAY},
									 {DTK_WEEK, 7 * SECS_PER_DAY},
									 {DTK_MONTH, 31 * SECS_PER_DAY},
									 {DTK_QUARTER, 92 * SECS_PER_DAY},
									 {DTK_YEAR, 366 * SECS_PER_DAY}};
	const char *name;
	int token;

	if (!IsA(unit, Const) || ((Const *) unit)->constisnull)
		return false;
	name = TextDatumGetCString(((Const *) unit)->constvalue);
	if (DecodeUnits(0,
					downcase_truncate_identifier(name, (int) strlen(name),
												 false),
					&token) != UNITS)
		return false;
	for (int i = 0; i < (int) lengthof(seconds); i++)
		if (seconds[i][0] == token)
		{
			calendar->span += seconds[i][1] * USECS_PER_SEC;
			return true;
		}
	return false;
}

static Node *
integer(int value)
{
	return (Node *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
							  Int32GetDatum(value), false, true);
}
