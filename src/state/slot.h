/*
 * slot.h
 *		Each backend's figures and pending ids, in cache lines of its own.
 */
#ifndef SNOWFLAKE_SLOT_H
#define SNOWFLAKE_SLOT_H

#include "port/atomics.h"

typedef enum Counter
{
	COUNT_IDS,
	COUNT_WAITS,
	COUNT_REFUSALS,
	COUNTERS
} Counter;

#define NO_TIME PG_INT64_MAX

/* Commits that a slot remembers, at distances that double. */
#define COMMITS 18

typedef struct Commit
{
	pg_atomic_uint64 xid;	/* a full one; 0 stands before all commits */
	pg_atomic_uint64 after; /* the earliest id time of the commits since */
} Commit;

/* The ids whose rows a snapshot may lack; horizon/pending.c keeps this. */
typedef struct Pending
{
	/* The earliest id time that the open transaction has drawn, or NO_TIME. */
	pg_atomic_uint64 open;

	/* The times at which it may have drawn from the upper half of a tick. */
	pg_atomic_uint64 crowded_from;
	pg_atomic_uint64 crowded_until;
	pg_atomic_uint32 crowded_widths; /* a bit for each width of sequence */

	pg_atomic_uint64 left_xid; /* the last commit in another database */
	Oid database;
	uint32 count;
	Commit commits[COMMITS];
} Pending;

/* The atomics only keep a reader from seeing half a value. */
typedef struct Slot
{
	pg_atomic_uint64 last_id;			/* -1: none */
	pg_atomic_uint64 total[COUNTERS];	/* of all owners, ever */
	pg_atomic_uint64 earlier[COUNTERS]; /* of those before this one */
	int pid;							/* 0: no owner */
	Oid role;
	Pending pending;
} Slot;

/* NULL until slot_take(). */
extern Slot *my_slot;

extern void slot_attach(void);
extern void slot_take(void);
extern Slot *slot_at(int number);
extern int64 slot_sum(Counter counter);

static inline void
slot_count(Counter counter)
{
	pg_atomic_uint64 *total = &my_slot->total[counter];

	pg_atomic_write_u64(total, pg_atomic_read_u64(total) + 1);
}

#endif
