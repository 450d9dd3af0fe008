/*
 * shmem.c
 *		Shared memory and locks for the other modules.
 *
 * Each module has one function that calls shmem_attach().  We run them all
 * twice: when the server asks how much we need, and when it exists.  The
 * second run is repeated after a crash, on fresh memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"

#include "common/shmem.h"

static const char *const lock_names[] = {"SnowflakeGate", "SnowflakeMarkFile"};

static void (*attach_modules)(void);
static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

static void request_memory(void);
static void attach_memory(void);

void
shmem_init(void (*attach_all)(void))
{
	attach_modules = attach_all;
	previous_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

/*
 * Returns true if the memory is new, and so to be initialized.  It is zeroed,
 * and starts on a cache line.
 */
bool
shmem_attach(const char *name, Size size, void **pointer)
{
	bool found;

	if (process_shmem_requests_in_progress)
	{
		RequestAddinShmemSpace(CACHELINEALIGN(size));
		return false;
	}
	*pointer = ShmemInitStruct(name, size, &found);
	if (!found)
		memset(*pointer, 0, size);
	return !found;
}

LWLock *
shmem_lock(ShmemLockId lock)
{
	return &GetNamedLWLockTranche(lock_names[lock])->lock;
}

void
shmem_require(void)
{
	if (attach_modules == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake must be loaded via shared_preload_libraries"),
				errhint("Add 'snowflake' to shared_preload_libraries and restart the server."));
}

static void
request_memory(void)
{
	if (previous_request_hook)
		previous_request_hook();
	for (int i = 0; i < (int) lengthof(lock_names); i++)
		RequestNamedLWLockTranche(lock_names[i], 1);
	attach_modules();
}

static void
attach_memory(void)
{
	if (previous_startup_hook)
		previous_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	attach_modules();
	LWLockRelease(AddinShmemInitLock);
}
