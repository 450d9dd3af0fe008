/*
 * pending.h
 *		The times of ids that were drawn, and whose rows a snapshot may lack.
 */
#ifndef SNOWFLAKE_PENDING_H
#define SNOWFLAKE_PENDING_H

#include "access/xact.h"
#include "utils/snapshot.h"

#include "state/slot.h"

extern void pending_take(void);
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
	Pending *pending = &my_slot->pending;

	pending_lower(&pending->open, time);
	if (likely(!is_crowded))
		return;
	pg_atomic_write_u32(&pending->crowded_widths,
						pg_atomic_read_u32(&pending->crowded_widths) |
							1 << sequence_bits);
	pending_lower(&pending->crowded_from, time);
	if (time > pending_time(&pending->crowded_until))
		pg_atomic_write_u64(&pending->crowded_until, time);
}

#endif
