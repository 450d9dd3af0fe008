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

/* A much cheaper reading that is never later than clock_now(). */
static inline int64
clock_coarse(void)
{
#ifdef CLOCK_REALTIME_COARSE
	struct timespec now;

	if (clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0)
		return (int64) now.tv_sec * 1000 + (uint32) now.tv_nsec / 1000000;
#endif
	return clock_now();
}

/*
 * The most by which we trust clock_coarse() to trail clock_now().  Linux keeps
 * the coarse clock within two timer ticks.  If the CPU that updates it stalls
 * for five ticks, any busy CPU takes over.
 */
static inline int64
clock_coarse_lag(void)
{
#ifdef CLOCK_REALTIME_COARSE
	struct timespec tick;

	if (clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0 && tick.tv_sec == 0)
		return 7 * ((tick.tv_nsec + 999999) / 1000000);
#endif
	return TIME_END; /* not at all */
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
