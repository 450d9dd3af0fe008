/*
 * shmem.h
 *		Shared memory and locks for the other modules.
 */
#ifndef SNOWFLAKE_SHMEM_H
#define SNOWFLAKE_SHMEM_H

#include "storage/lwlock.h"

/* gate.h gives the order in which they are taken. */
typedef enum ShmemLockId
{
	LOCK_MARK_FILE,
	LOCK_GATE,
	LOCK_ORIGIN,
	LOCKS
} ShmemLockId;

/* Has this process found every module's memory? */
extern bool shmem_attached;

extern void shmem_init(void (*attach_all)(void));
extern bool shmem_attach(const char *name, Size size, void **pointer);
extern LWLock *shmem_lock(ShmemLockId lock);
extern void shmem_require(void);

#endif
