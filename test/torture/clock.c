/*
 * clock.c
 *		Preloaded into tortured servers: adds an offset to the wall clock.
 *
 * libfaketime reads its file at every call, which would leave the generator
 * too slow to race with itself.  This maps the file that CLOCK_FILE names.
 */
#include <dlfcn.h>
#include <sys/time.h>
#include <time.h>

#include "torture.h"

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static const volatile FakedClock *faked;

__attribute__((constructor)) static void
set_up(void)
{
	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	faked = map_clock(getenv("CLOCK_FILE"));
}

int
clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t ns;

	if (faked == NULL)
		set_up();
	if (real_clock_gettime(clock, now) != 0)
		return -1;
	if (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE)
		return 0;
	ns = now->tv_sec * 1000000000 + now->tv_nsec + faked->offset * 1000000;
	*now = (struct timespec){ns / 1000000000, ns % 1000000000};
	return 0;
}

int
gettimeofday(struct timeval *now, void *zone)
{
	struct timespec precise = {0};

	clock_gettime(CLOCK_REALTIME, &precise);
	*now = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
	return 0;
}

/* pg_ctl compares this with the server's own start time. */
time_t
time(time_t *result)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_REALTIME, &now);
	if (result != NULL)
		*result = now.tv_sec;
	return now.tv_sec;
}
