/*
 * prepared.c
 *		The earliest id time of each prepared transaction.
 *
 * Such a transaction outlives its backend, and any session may end it without
 * loading this library.  So it is listed in a ring, where it stays until it
 * has ended and its place is needed.
 *
 * It outlives the run too.  The server restores its locks after a restart or a
 * promotion, so it also takes a lock whose tag holds the entry.  Each run
 * fills the ring from those locks once.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "storage/procarray.h"

#include "common/compat.h"
#include "common/full_xid.h"
#include "state/shmem.h"
#include "state/slot.h"
#include "horizon/prepared.h"

/* There is room for all that can be running, and for some that have ended. */
#define ENTRIES                                                               \
	(max_prepared_xacts > 0 ? max_prepared_xacts + MaxBackends + 256 : 0)

typedef struct Ring
{
	/*
	 * An earlier transaction may be missing if it has ended.  This is 0 until
	 * the ring has been filled.
	 */
	uint64 whole_from;
	int hand;
	Prepared entries[FLEXIBLE_ARRAY_MEMBER];
} Ring;

static Ring *ring;

static void lock_ring(LWLockMode mode);
static void fill_from_locks(void);
static void enter(Prepared entry);
static bool may_lack_a_missing_one(Snapshot snapshot, uint64 xmin,
								   uint64 whole_from);
static bool is_running(uint64 xid);

void
prepared_attach(void)
{
	shmem_attach("snowflake prepared ids",
				 offsetof(Ring, entries) + ENTRIES * sizeof(Prepared),
				 (void **) &ring);
}

/* Called just before a transaction that drew ids is prepared. */
void
prepared_add(int64 time)
{
	uint64 xid = GetTopFullTransactionId().value;
	uint64 in_tag = Min(time, (INT64CONST(1) << 48) - 1);
	LOCKTAG tag = {MyDatabaseId,	(uint32) xid,	  (uint32) (in_tag >> 16),
				   (uint16) in_tag, LOCKTAG_USERLOCK, USER_LOCKMETHOD};

	if (ENTRIES == 0)
		return; /* the server is about to refuse */
	LockAcquire(&tag, AccessShareLock, false, false);
	lock_ring(LW_EXCLUSIVE);
	enter((Prepared){xid, time, MyDatabaseId});
	LWLockRelease(shmem_lock(LOCK_PREPARED));
}

/* The prepared transactions' share of pending_earliest(). */
int64
prepared_earliest(Snapshot snapshot, uint64 xmin)
{
	int64 earliest = NO_TIME;
	uint64 whole_from;

	if (ENTRIES == 0)
		return NO_TIME;
	lock_ring(LW_SHARED);
	for (Prepared *e = ring->entries; e < ring->entries + ENTRIES; e++)
		if (e->database == MyDatabaseId && e->time < earliest &&
			!snapshot_has(snapshot, xmin, e->xid))
			earliest = e->time;
	whole_from = ring->whole_from;
	LWLockRelease(shmem_lock(LOCK_PREPARED));
	return may_lack_a_missing_one(snapshot, xmin, whole_from) ? 0 : earliest;
}

/* Returns copies of the entries that have not ended. */
List *
prepared_in_database(void)
{
	List *list = NIL;

	if (ENTRIES == 0 || RecoveryInProgress())
		return NIL;
	lock_ring(LW_SHARED);
	for (Prepared *e = ring->entries; e < ring->entries + ENTRIES; e++)
		if (e->database == MyDatabaseId && is_running(e->xid))
			list = lappend(list, memcpy(palloc(sizeof(*e)), e, sizeof(*e)));
	LWLockRelease(shmem_lock(LOCK_PREPARED));
	return list;
}

static void
lock_ring(LWLockMode mode)
{
	LWLockAcquire(shmem_lock(LOCK_PREPARED), mode);
	if (ring->whole_from != 0)
		return;
	LWLockRelease(shmem_lock(LOCK_PREPARED));
	LWLockAcquire(shmem_lock(LOCK_PREPARED), LW_EXCLUSIVE);
	if (ring->whole_from == 0)
		fill_from_locks();
}

/* A transaction ends before it lets go of its locks. */
static void
fill_from_locks(void)
{
	LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		LOCKTAG *tag = &locks->locks[i].locktag;

		if (tag->locktag_type == LOCKTAG_USERLOCK &&
			locks->locks[i].pid == 0 &&
			is_running(full_xid(tag->locktag_field2)))
			enter((Prepared){full_xid(tag->locktag_field2),
							 (int64) tag->locktag_field3 << 16 |
								 tag->locktag_field4,
							 tag->locktag_field1});
	}
	LWLockAcquire(ProcArrayLock, LW_SHARED);
	ring->whole_from = TransamVariables->latestCompletedXid.value + 1;
	LWLockRelease(ProcArrayLock);
}

static void
enter(Prepared entry)
{
	Prepared *old;

	do
	{
		ring->hand = (ring->hand + 1) % ENTRIES;
		old = &ring->entries[ring->hand];
	} while (is_running(old->xid));
	if (old->xid != 0)
		ring->whole_from = Max(ring->whole_from, old->xid + 1);
	*old = entry;
}

/* May a transaction before "whole_from" have committed since the snapshot? */
static bool
may_lack_a_missing_one(Snapshot snapshot, uint64 xmin, uint64 whole_from)
{
	if (xmin + (uint32) (snapshot->xmax - snapshot->xmin) < whole_from)
		return true;
	for (uint32 i = 0; i < snapshot->xcnt && xmin < whole_from; i++)
		if (xmin + (uint32) (snapshot->xip[i] - snapshot->xmin) < whole_from &&
			TransactionIdDidCommit(snapshot->xip[i]))
			return true;
	return false;
}

/* The server would take a very old xid for a future one. */
static bool
is_running(uint64 xid)
{
	return xid != 0 &&
		   ReadNextFullTransactionId().value - xid < PG_INT32_MAX &&
		   TransactionIdIsInProgress((TransactionId) xid);
}
