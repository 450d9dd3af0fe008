/*
 * burst.h
 *		Further ids from a tick that is ahead of the clock.
 *
 * The floor, the mark and the layout's limits cannot refuse a tick that has
 * passed them once.  So a backend remembers such a tick, and takes the rest of
 * it as long as it still leads the clock.  If it leads by enough, the coarse
 * clock can tell that, at a fraction of the precise one's cost.  The next
 * tick's first id is decided in full again.
 */
#ifndef SNOWFLAKE_BURST_H
#define SNOWFLAKE_BURST_H

#include "common/clock.h"
#include "common/settings.h"
#include "state/gate.h"

typedef struct Burst
{
	uint64 version; /* the gate's, when the tick was allowed; 0: no burst */
	uint64 shard_changes;
	Layout layout;
	int64 requested;
	pg_atomic_uint64 *cursor;
	uint64 first_position;
	int64 first_id;
	int64 time;
	int64 least_lead; /* over the coarse clock; 0: use the precise one */
} Burst;

/* Returns an id, or -1 if this call is no part of the burst. */
static inline int64
burst_next(const Burst *burst, const Layout *layout, int64 requested)
{
	int64 lead;
	uint64 old;
	uint64 sequence;

	if (burst->version == 0 || burst->requested != requested ||
		burst->shard_changes != settings.shard_changes ||
		memcmp(&burst->layout, layout, sizeof(Layout)) != 0)
		return -1;

	/* As unsigned, a drift of -1 is no limit. */
	lead = burst->time - (burst->least_lead ? clock_coarse() : clock_now());
	if (lead < burst->least_lead ||
		(uint64) lead > (uint64) settings.clock.max_drift)
		return -1;

	old = pg_atomic_read_u64(burst->cursor);
	do
	{
		sequence = old + 1 - burst->first_position;
		if (sequence >> layout->sequence_bits != 0)
			return -1;
	} while (!pg_atomic_compare_exchange_u64(burst->cursor, &old, old + 1));

	/* If the gate has closed, we have only skipped a position. */
	if (gate_version() != burst->version)
		return -1;

	return burst->first_id | layout_pack(layout, 0, 0, (int64) sequence);
}

#endif
