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
	LOCK_PREPARED,
	LOCKS
} ShmemLockId;

#define CONFLICT_MESSAGE                                                      \
	"the server is still using another version of the snowflake library"
#define CONFLICT_HINT                                                         \
	"Restart the server. Until then, new connections cannot generate ids."

/* Has this process found every module's memory? */
extern bool shmem_attached;

extern void shmem_init(void (*attach_all)(void));
extern bool shmem_attach(const char *name, Size size, void **pointer);
extern LWLock *shmem_lock(ShmemLockId lock);
extern void shmem_require(void);
extern bool shmem_conflicts(void);

#endif
