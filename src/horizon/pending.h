/*
 * pending.h
 *		The times of ids that were drawn, and whose rows a snapshot may lack.
 */
#ifndef SNOWFLAKE_PENDING_H
#define SNOWFLAKE_PENDING_H

#include "access/xact.h"
#include "port/atomics.h"
#include "utils/snapshot.h"

#define NO_TIME PG_INT64_MAX

/* Commits that a slot remembers, at distances that double. */
#define COMMITS 18

typedef struct Commit
{
	pg_atomic_uint64 xid;	/* a full one; 0 stands before all commits */
	pg_atomic_uint64 after; /* the earliest id time of the commits since */
} Commit;

/* A backend's part.  Only that backend writes it. */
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

/* NULL until pending_take(). */
extern Pending *my_pending;

extern void pending_attach(void);
extern void pending_take(void);
extern Pending *pending_at(int number);
extern int64 pending_earliest(Snapshot snapshot);
extern void pending_end_transaction(XactEvent event);

static inline int64
pending_time(pg_atomic_uint64 *time)
{
	return (int64) pg_atomic_read_u64(time);
}

static inline void
pending_lower(pg_atomic_uint64 *time, int64 to)
{
	if (to < pending_time(time))
		pg_atomic_write_u64(time, to);
}

/* To be called before the swap, which is the barrier that publishes this. */
static inline void
pending_announce(int64 time, bool is_crowded, int sequence_bits)
{
	pending_lower(&my_pending->open, time);
	if (likely(!is_crowded))
		return;
	pg_atomic_write_u32(&my_pending->crowded_widths,
						pg_atomic_read_u32(&my_pending->crowded_widths) |
							1 << sequence_bits);
	pending_lower(&my_pending->crowded_from, time);
	if (time > pending_time(&my_pending->crowded_until))
		pg_atomic_write_u64(&my_pending->crowded_until, time);
}

#endif
