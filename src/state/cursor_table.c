/*
 * cursor_table.c
 *		Work on all the cursors at once.
 */
#include "postgres.h"

#include "pure/cursor.h"
#include "state/cursor_table.h"
#include "state/shmem.h"

#define CURSORS (STRIPES * TICK_LENGTHS * MAX_SEQUENCE_BITS)

Stripe *cursor_table;

static pg_atomic_uint64 *nth_cursor(int n, Layout *shape);

void
cursor_table_attach(void)
{
	Layout shape;

	if (shmem_attach("snowflake cursors", STRIPES * sizeof(Stripe),
					 (void **) &cursor_table))
		for (int n = 0; n < CURSORS; n++)
			pg_atomic_init_u64(nth_cursor(n, &shape), 0);
}

/* The latest time in any id of this run. */
int64
cursor_table_latest(void)
{
	int64 latest = 0;

	for (int n = 0; n < CURSORS; n++)
	{
		Layout shape;
		uint64 position = pg_atomic_read_u64(nth_cursor(n, &shape));

		latest = Max(latest,
					 (int64) (position >> shape.sequence_bits) * shape.tick);
	}
	return latest;
}

/*
 * Lower every cursor that has passed the mark.  The caller has closed the
 * gate.
 *
 * Every other cursor skips one position.  A backend may have passed the gate
 * just before it closed, and be about to move a cursor far ahead again.  The
 * skip makes that backend's swap fail.
 */
void
cursor_table_lower(int64 mark)
{
	for (int n = 0; n < CURSORS; n++)
	{
		Layout shape;
		pg_atomic_uint64 *cursor = nth_cursor(n, &shape);
		uint64 last =
			((uint64) cursor_tick_from(&shape, mark) << shape.sequence_bits) -
			1;
		uint64 old = pg_atomic_read_u64(cursor);

		while (!pg_atomic_compare_exchange_u64(cursor, &old,
											   Min(old + 1, last)))
			;
	}
}

/* Also gives the cursor's tick and sequence width. */
static pg_atomic_uint64 *
nth_cursor(int n, Layout *shape)
{
	static const uint16 ticks[TICK_LENGTHS] = {1, 10, 100, 1000};

	shape->sequence_bits = n % MAX_SEQUENCE_BITS + 1;
	shape->tick = ticks[n / MAX_SEQUENCE_BITS % TICK_LENGTHS];
	return cursor_for(shape, n / (MAX_SEQUENCE_BITS * TICK_LENGTHS));
}
