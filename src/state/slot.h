/*
 * slot.h
 *		Each backend's figures, in a cache line that only it writes.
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

/* The atomics only keep a reader from seeing half a value. */
typedef struct Slot
{
	pg_atomic_uint64 last_id;			/* -1: none */
	pg_atomic_uint64 total[COUNTERS];	/* of all owners, ever */
	pg_atomic_uint64 earlier[COUNTERS]; /* of those before this one */
	int pid;							/* 0: no owner */
	Oid role;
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
