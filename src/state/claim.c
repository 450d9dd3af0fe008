/*
 * claim.c
 *		The leased shard, as the lease worker publishes it to backends.
 *
 * It lives in shared memory alone, under the gate's lock.  A claim belongs to
 * one run of the server, so a copy of the data directory inherits none.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"

#include "common/gate.h"
#include "common/shmem.h"
#include "state/claim.h"

typedef struct ClaimShared
{
	Claim claim;
	char problem[MAX_PROBLEM_TEXT]; /* why the worker's last attempt failed */
	Latch *worker;
} ClaimShared;

static ClaimShared *shared;

void
claim_attach(void)
{
	if (shmem_attach("snowflake claim", sizeof(ClaimShared),
					 (void **) &shared))
		shared->claim.shard = -1;
}

Claim
claim_current(void)
{
	Claim claim;

	gate_lock(LW_SHARED);
	claim = shared->claim;
	gate_unlock();
	return claim;
}

/* Returns false if there is none, so that a claim may be on its way. */
bool
claim_problem(char problem[MAX_PROBLEM_TEXT])
{
	gate_lock(LW_SHARED);
	strlcpy(problem, shared->problem, MAX_PROBLEM_TEXT);
	gate_unlock();
	return *problem != '\0';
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

/* Called by the worker when it starts. */
void
claim_serve(void)
{
	shared->worker = MyLatch;
}

/* When this returns, no id that the new claim does not cover can be issued. */
void
claim_publish(const Claim *claim, const char *problem)
{
	gate_lock(LW_EXCLUSIVE);
	gate_close();
	shared->claim = *claim;
	strlcpy(shared->problem, problem, MAX_PROBLEM_TEXT);
	gate_unlock();
}
