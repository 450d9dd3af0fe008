/*
 * torture.h
 *		What the torture test's programs share.  None of it comes from src/.
 */
#ifndef SNOWFLAKE_TORTURE_H
#define SNOWFLAKE_TORTURE_H

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LAYOUTS 4

static const struct
{
	const char *name;
	int64_t epoch;
	int tick;
	int time_shift;
	int64_t shard_mask;
	int largest_batch;
} layouts[LAYOUTS] = {{"standard", 1735689600000, 1, 22, 0x3ff000, 100000},
					  {"instagram", 1314220021721, 1, 23, 0x7ffc00, 50000},
					  {"sonyflake", 1409529600000, 10, 24, 0xffff, 1000},
					  {"js53", 1735689600000, 1, 12, 0xf80, 5000}};

/* The file behind a server's clock.  "steps" is odd while it is being set. */
typedef struct FakedClock
{
	int64_t steps;
	int64_t offset; /* ms */
} FakedClock;

/* What a client saw in one reply.  In a writer's log, the ids follow it. */
typedef struct Batch
{
	int64_t server; /* a promoted or restored copy is a new server */
	int64_t domain; /* servers whose ids may never meet share one */
	int64_t layout;
	int64_t count;
	int64_t began; /* ns on the client's steady clock */
	int64_t ended;
	int64_t earliest; /* the server's clock at the start, in ms */
	int64_t latest;	  /* and at the end, plus its drift */
	int64_t held;	  /* the highest id that the copy held at its birth */
} Batch;

static inline void
fail(const char *what)
{
	perror(what);
	exit(2);
}

static inline const volatile FakedClock *
map_clock(const char *path)
{
	int fd = path ? open(path, O_RDONLY) : -1;
	void *clock = mmap(NULL, sizeof(FakedClock), PROT_READ, MAP_SHARED, fd, 0);

	if (clock == MAP_FAILED)
		fail("clock file");
	close(fd);
	return clock;
}

#endif
