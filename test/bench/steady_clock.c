/*
 * steady_clock.c
 *		A clock for counting instructions, loaded with LD_PRELOAD.
 *
 * Each reading is CLOCK_STEP microseconds after the last.  So the benchmark
 * decides whether a row begins a new tick, and callgrind's slowness does not.
 */
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

int
gettimeofday(struct timeval *restrict now, void *restrict zone)
{
	static long long microseconds;
	static long long step;

	(void) zone;
	if (microseconds == 0)
	{
		const char *setting = getenv("CLOCK_STEP");

		step = setting ? strtoll(setting, NULL, 10) : 0;
		microseconds = time(NULL) * 1000000LL;
	}
	microseconds += step;
	now->tv_sec = microseconds / 1000000;
	now->tv_usec = microseconds % 1000000;
	return 0;
}
