/*
 * slot.c
 *		Each backend's figures and pending ids, in cache lines of its own.
 *
 * A slot's counters run on from one owner to the next, so the server's totals
 * are their sum, and need no lock and no work when a backend exits.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/backend_status.h"

#include "common/compat.h"
#include "state/shmem.h"
#include "state/slot.h"

#define STRIDE CACHELINEALIGN(sizeof(Slot))

Slot *my_slot;

static char *slots;

static void slot_release(int code, Datum arg);

void
slot_attach(void)
{
	if (!shmem_attach("snowflake slots", MaxBackends * STRIDE,
					  (void **) &slots))
		return;
	for (int i = 0; i < MaxBackends; i++)
	{
		Pending *pending = &slot_at(i)->pending;

		pg_atomic_init_u64(&pending->open, NO_TIME);
		pg_atomic_init_u64(&pending->crowded_from, NO_TIME);
		pg_atomic_init_u64(&pending->crowded_until, 0);
		pg_atomic_init_u32(&pending->crowded_widths, 0);
		pg_atomic_init_u64(&pending->left_xid, 0);
		for (int n = 0; n < COMMITS; n++)
		{
			pg_atomic_init_u64(&pending->commits[n].xid, 0);
			pg_atomic_init_u64(&pending->commits[n].after, NO_TIME);
		}
		pg_atomic_init_u64(&slot_at(i)->last_id, PG_UINT64_MAX);
		for (int counter = 0; counter < COUNTERS; counter++)
		{
			pg_atomic_init_u64(&slot_at(i)->total[counter], 0);
			pg_atomic_init_u64(&slot_at(i)->earlier[counter], 0);
		}
	}
}

void
slot_take(void)
{
	if (my_slot != NULL)
		return;
	before_shmem_exit(slot_release, 0); /* a dynamic segment is gone later */
	my_slot = slot_at(MyProcNumber);
	my_slot->role = MyBEEntry->st_userid;
	pg_write_barrier();
	my_slot->pid = MyProcPid;
}

/* There are MaxBackends of them. */
Slot *
slot_at(int number)
{
	return (Slot *) (slots + number * STRIDE);
}

int64
slot_sum(Counter counter)
{
	uint64 sum = 0;

	for (int i = 0; i < MaxBackends; i++)
		sum += pg_atomic_read_u64(&slot_at(i)->total[counter]);
	return (int64) sum;
}

static void
slot_release(int code, Datum arg)
{
	my_slot->pid = 0;
	pg_write_barrier();
	pg_atomic_write_u64(&my_slot->last_id, PG_UINT64_MAX);
	for (int counter = 0; counter < COUNTERS; counter++)
		pg_atomic_write_u64(&my_slot->earlier[counter],
							pg_atomic_read_u64(&my_slot->total[counter]));
}
