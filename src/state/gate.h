/*
 * gate.h
 *		Tells drawing backends that the limits they copied no longer hold.
 *
 * A backend draws without a lock, from private copies of the floors, the
 * file's mark and the claim.  The gate's lock guards the shared originals.
 * Whoever raises a floor, lowers a mark or withdraws a claim first closes the
 * gate, which changes its version.  A backend returns an id only if, after its
 * compare-and-swap on the cursor, the version is still the one at which it
 * took its copies.  So once gate_close() has returned, no swap under the old
 * limits can yield an id.  A change that only allows more ids, such as a
 * higher mark, needs just the lock.
 *
 * Lock order: the sequence snowflake_mark, the mark file's write lock, that
 * sequence's page, the gate.  The other locks are held alone.
 */
#ifndef SNOWFLAKE_GATE_H
#define SNOWFLAKE_GATE_H

#include "port/atomics.h"

#include "state/shmem.h"

/* The version, which is never 0. */
extern pg_atomic_uint64 *gate;

extern void gate_attach(void);

static inline uint64
gate_version(void)
{
	return pg_atomic_read_u64(gate);
}

static inline void
gate_lock(LWLockMode mode)
{
	LWLockAcquire(shmem_lock(LOCK_GATE), mode);
}

static inline void
gate_unlock(void)
{
	LWLockRelease(shmem_lock(LOCK_GATE));
}

/*
 * The caller holds the lock exclusively, and unlocking opens the gate again.
 */
static inline void
gate_close(void)
{
	pg_atomic_fetch_add_u64(gate, 1);
}

#endif
