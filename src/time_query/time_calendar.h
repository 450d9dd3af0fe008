/*
 * time_calendar.h
 *		Recognizes a time that is truncated, or put in a time zone.
 */
#ifndef SNOWFLAKE_TIME_CALENDAR_H
#define SNOWFLAKE_TIME_CALENDAR_H

#include "nodes/primnodes.h"

/* What some conversions do to a time.  All zero means nothing. */
typedef struct Calendar
{
	int64 span;		 /* the most that they truncate, in microseconds */
	Node *zone;		 /* the one zone that they name, if any */
	int added[2];	 /* how often, on balance, they add its offset and the
						session's */
	int conversions; /* how often they add or subtract either */
} Calendar;

extern Node *calendar_peel(Node *value, Oid bound_type, Calendar *calendar);
extern List *calendar_arguments(const Calendar *calendar, bool is_upper,
								Node *bound, Node *layout);

#endif
