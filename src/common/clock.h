/*
 * clock.h
 *		The clocks, in ms, and times as the server's types.
 */
#ifndef SNOWFLAKE_CLOCK_H
#define SNOWFLAKE_CLOCK_H

#include <time.h>

#include "portability/instr_time.h"
#include "utils/timestamp.h"

#include "pure/layout.h"

/* The time from which a timestamptz counts. */
#define TIME_2000 INT64CONST(946684800000)

/* Rounds down.  The infinities fall before and after every layout. */
static inline int64
time_from_timestamp(TimestampTz timestamp)
{
	return timestamp / 1000 - (timestamp % 1000 < 0) + TIME_2000;
}

static inline TimestampTz
time_to_timestamp(int64 time)
{
	return time >= TIME_END ? DT_NOEND : (time - TIME_2000) * 1000;
}

/* For messages.  Allocates its result. */
static inline char *
time_to_text(int64 time)
{
	return pstrdup(timestamptz_to_str(time_to_timestamp(time)));
}

static inline int64
clock_now(void)
{
	int64 now = time_from_timestamp(GetCurrentTimestamp());

	return Max(now, 0);
}

/* A clock that nobody can set.  On Linux it runs on through a suspend. */
static inline int64
clock_steady(void)
{
	instr_time now;
#ifdef CLOCK_BOOTTIME
	struct timespec boot;

	if (clock_gettime(CLOCK_BOOTTIME, &boot) == 0)
		return (int64) boot.tv_sec * 1000 + boot.tv_nsec / 1000000;
#endif
	INSTR_TIME_SET_CURRENT(now);
	return (int64) INSTR_TIME_GET_MILLISEC(now);
}

#endif
