/*
 * pending.c
 *		The times of ids that were drawn, and whose rows a snapshot may lack.
 *
 * A snapshot lacks the open transactions, and also those that committed after
 * it was taken.  A backend commits one transaction after another, so a
 * snapshot that has one of them has all the earlier ones.  Each backend
 * therefore remembers a few of its commits, and for each the earliest id time
 * of those that followed it.  docs/design.md has the whole argument.
 *
 * Nobody takes a lock.  The order of the writes and reads is such that a
 * reader who meets a change half way gets too early a time, which is safe.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "common/full_xid.h"
#include "horizon/pending.h"
#include "horizon/prepared.h"

static int64 earliest_of(Pending *pending, Snapshot snapshot, uint64 xmin);
static void remember_commit(uint64 xid, int64 time);
static void replace(Commit *commit, uint64 xid);

/* The commits of earlier owners stay, since a snapshot can outlive them. */
void
pending_take(void)
{
	Pending *pending = &my_slot->pending;

	if (pending->database == MyDatabaseId)
		return;
	pg_atomic_write_u64(&pending->left_xid,
						pg_atomic_read_u64(&pending->commits[0].xid));
	pg_write_barrier();
	pending->database = MyDatabaseId;
}

/*
 * Returns a time that is no later than any id that was drawn in this database
 * before the call, by a transaction that the snapshot lacks; or NO_TIME.
 */
int64
pending_earliest(Snapshot snapshot)
{
	uint64 xmin = full_xid(snapshot->xmin);
	int64 earliest = NO_TIME;
	int64 time;

	for (int i = 0; i < MaxBackends; i++)
	{
		time = earliest_of(&slot_at(i)->pending, snapshot, xmin);
		earliest = Min(earliest, time);
	}

	/* A transaction is listed as prepared before it stops being open. */
	pg_read_barrier();
	time = prepared_earliest(snapshot, xmin);
	return Min(earliest, time);
}

/* Subtransactions are ignored: a row may get its id from an aborted one. */
void
pending_end_transaction(XactEvent event)
{
	Pending *pending = my_slot ? &my_slot->pending : NULL;
	int64 time;

	if (event == XACT_EVENT_PRE_COMMIT || pending == NULL ||
		(time = pending_time(&pending->open)) == NO_TIME)
		return;
	if (event == XACT_EVENT_PRE_PREPARE)
	{
		prepared_add(time);
		return;
	}
	if (event == XACT_EVENT_COMMIT)
		remember_commit(GetTopFullTransactionIdIfAny().value, time);
	pg_write_barrier();
	pg_atomic_write_u64(&pending->open, NO_TIME);
	pg_atomic_write_u64(&pending->crowded_from, NO_TIME);
	pg_atomic_write_u64(&pending->crowded_until, 0);
	pg_atomic_write_u32(&pending->crowded_widths, 0);
}

static int64
earliest_of(Pending *pending, Snapshot snapshot, uint64 xmin)
{
	bool is_ours = pending->database == MyDatabaseId;
	int64 committed = 0;
	int64 open;

	pg_read_barrier();
	if (!is_ours &&
		snapshot_has(snapshot, xmin, pg_atomic_read_u64(&pending->left_xid)))
		return NO_TIME;
	open = is_ours ? pending_time(&pending->open) : NO_TIME;
	pg_read_barrier();

	/* Every commit that the snapshot has gives a bound.  Take the best. */
	for (int n = 0; n < COMMITS && committed != NO_TIME; n++)
	{
		int64 after = pending_time(&pending->commits[n].after);

		pg_read_barrier();
		if (after > committed &&
			snapshot_has(snapshot, xmin,
						 pg_atomic_read_u64(&pending->commits[n].xid)))
			committed = after;
	}
	return Min(open, committed);
}

/*
 * The first entry is the latest commit.  Entry n is replaced once in 2^n
 * commits, and the last entry never.
 */
static void
remember_commit(uint64 xid, int64 time)
{
	Commit *commits = my_slot->pending.commits;
	uint32 count;

	if (xid == 0)
		return; /* it stored nothing */
	for (int n = 0; n < COMMITS; n++)
		pending_lower(&commits[n].after, time);
	count = ++my_slot->pending.count | 1 << (COMMITS - 3);
	replace(&commits[1 + pg_rightmost_one_pos32(count)], xid);
	replace(&commits[0], xid);
}

static void
replace(Commit *commit, uint64 xid)
{
	pg_atomic_write_u64(&commit->xid, xid);
	pg_write_barrier();
	pg_atomic_write_u64(&commit->after, NO_TIME);
}
