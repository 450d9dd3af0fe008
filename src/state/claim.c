/*
 * claim.c
 *		The leased shard, as the lease worker publishes it to backends.
 *
 * The claim is kept only in shared memory, under the gate's lock, so a copy of
 * the data directory does not inherit it.  The postmaster carries the claim
 * over a crash restart.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/acl.h"

#include "common/settings.h"
#include "state/claim.h"
#include "state/cursor_table.h"
#include "state/gate.h"
#include "state/mark_file.h"
#include "state/shmem.h"

typedef struct ClaimShared
{
	Lease lease;
	uint32 crc; /* of the lease, since a crash can leave it half written */
	char problem[MAX_PROBLEM_TEXT]; /* why the worker's last attempt failed */
	Latch *worker;
} ClaimShared;

static ClaimShared *shared;

/* In the postmaster: the lease as it was before a crash. */
static Lease kept = {.claim.shard = -1};

static void set_lease(const Lease *lease);
static void keep_lease(int code, Datum arg);

/*
 * A claim is kept over a crash only if the mark file is readable, since
 * nothing else bounds the ids that were issued before the crash.
 */
void
claim_attach(void)
{
	if (!shmem_attach("snowflake claim", sizeof(ClaimShared),
					  (void **) &shared))
		return;
	kept.crashes += kept.claim.shard >= 0;
	set_lease(mark_file_at_start().readable ? &kept : &(Lease){NO_CLAIM});
	if (settings.preloaded)
		on_shmem_exit(keep_lease, 0);
}

Claim
claim_current(void)
{
	Claim claim;

	gate_lock(LW_SHARED);
	claim = shared->lease.claim;
	gate_unlock();
	return claim;
}

/*
 * Returns false if the worker's last attempt did not fail.  A claim may then
 * be on its way.
 */
bool
claim_problem(char problem[MAX_PROBLEM_TEXT])
{
	gate_lock(LW_SHARED);
	strlcpy(problem, shared->problem, MAX_PROBLEM_TEXT);
	gate_unlock();
	return *problem != '\0';
}

/* A problem may name hosts from snowflake.coordinator, a hidden setting. */
const char *
claim_problem_for_user(const char *problem)
{
	if (*problem == '\0' ||
		has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_SETTINGS))
		return problem;
	return "the reason is in the server's log";
}

/* Have the worker see whether a renewal is due. */
void
claim_request(void)
{
	Latch *worker = shared->worker;

	/* If that worker is gone, some other process wakes for nothing. */
	if (worker != NULL)
		SetLatch(worker);
}

/*
 * Called by the worker when it starts.  Returns the lease that the previous
 * worker left.
 */
Lease
claim_serve(void)
{
	shared->worker = MyLatch;
	return shared->lease;
}

/*
 * Record a new owner number before it is sent to the coordinator, so that we
 * still recognize the record as ours after a crash.
 */
void
claim_prepare(int64 next_owner)
{
	Lease lease = shared->lease;

	lease.next_owner = next_owner;
	gate_lock(LW_EXCLUSIVE);
	set_lease(&lease);
	gate_unlock();
}

/* When this returns, no id that the new claim does not cover can be issued. */
void
claim_publish(const Lease *lease, const char *problem)
{
	gate_lock(LW_EXCLUSIVE);
	gate_close();

	/*
	 * Another shard has another cursor.  Its ids must still follow the earlier
	 * ones, since nobody tells a polling reader that the shard has changed.
	 */
	if (lease->claim.shard != shared->lease.claim.shard)
		mark_file_raise_floor(cursor_table_latest() + 1);
	set_lease(lease);
	strlcpy(shared->problem, problem, MAX_PROBLEM_TEXT);
	gate_unlock();
}

static void
set_lease(const Lease *lease)
{
	shared->lease = *lease;
	shared->crc = checksum_of(&shared->lease, sizeof(Lease));
}

/*
 * The postmaster calls this when every other process has exited, so it needs
 * no lock.
 */
static void
keep_lease(int code, Datum arg)
{
	kept = shared->crc == checksum_of(&shared->lease, sizeof(Lease))
			   ? shared->lease
			   : (Lease){NO_CLAIM};
}
