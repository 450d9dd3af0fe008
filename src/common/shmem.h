/*
 * shmem.h
 *		Shared memory and locks for the other modules.
 */
#ifndef SNOWFLAKE_SHMEM_H
#define SNOWFLAKE_SHMEM_H

#include "storage/lwlock.h"

typedef enum ShmemLockId
{
	LOCK_GATE,
	LOCK_MARK_FILE
} ShmemLockId;

extern void shmem_init(void (*attach_all)(void));
extern bool shmem_attach(const char *name, Size size, void **pointer);
extern LWLock *shmem_lock(ShmemLockId lock);
extern void shmem_require(void);

#endif
