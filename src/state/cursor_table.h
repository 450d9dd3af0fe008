/*
 * cursor_table.h
 *		The cursors in shared memory.
 *
 * There is a cursor for every tick length, sequence width and stripe of
 * shards, so the table cannot fill up and a slow layout cannot hold back a
 * fast one.  Shards of one stripe share a cursor, and so its sequence numbers,
 * which is safe.  The number of stripes is prime so that evenly spaced shards
 * get different cursors.
 */
#ifndef SNOWFLAKE_CURSOR_TABLE_H
#define SNOWFLAKE_CURSOR_TABLE_H

#include "port/atomics.h"

#include "pure/layout.h"

#define STRIPES 257
#define TICK_LENGTHS 4

typedef union PaddedCursor
{
	pg_atomic_uint64 value;
	char line[64];
} PaddedCursor;

typedef PaddedCursor Stripe[TICK_LENGTHS][MAX_SEQUENCE_BITS];

extern Stripe *cursor_table;

extern void cursor_table_attach(void);
extern int64 cursor_table_latest(void);
extern void cursor_table_lower(int64 mark);

static inline pg_atomic_uint64 *
cursor_for(const Layout *layout, uint32 shard)
{
	int tick = layout->tick;
	int length = (tick >= 10) + (tick >= 100) + (tick >= 1000);

	return &cursor_table[shard % STRIPES][length][layout->sequence_bits - 1]
				.value;
}

#endif
