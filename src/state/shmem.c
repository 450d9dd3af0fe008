/*
 * shmem.c
 *		Shared memory and locks for the other modules.
 *
 * Each module has one function that calls shmem_attach().  We run all those
 * functions twice: first to learn how much memory they need, and again when
 * the memory exists.
 *
 * When the library is preloaded, the postmaster does that at its start and
 * after a crash.  Otherwise each backend does it when it first needs the
 * generator.  The server has only a little memory to spare by then, so the
 * modules get theirs from a dynamic segment, which lasts until the server
 * stops or crashes.  Its address differs between processes, so no module may
 * store a pointer into it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "common/version.h"
#include "state/shmem.h"

/*
 * Without preloading, each backend loads whichever library is installed, so
 * two versions can meet in one server.  They share memory only if they agree
 * on this number.  Raise it when a shared struct, or the meaning of a field in
 * one, changes.  We compare the total size too, in case that was forgotten.
 */
#define MEMORY_LAYOUT 3

/* The part that is always in the server's own shared memory. */
typedef struct Anchor
{
	char layout[16];	/* from describe_layout(); first in every version */
	dsm_handle segment; /* set once its contents are whole */
	LWLockPadded locks[LOCKS];
} Anchor;

/*
 * Every version asks for this size, so that it can find an anchor that another
 * version made.
 */
#define ANCHOR_SIZE 2048

static const char *const lock_names[LOCKS] = {"SnowflakeMarkFile",
											  "SnowflakeGate",
											  "SnowflakeOrigin",
											  "SnowflakePrepared"};

bool shmem_attached;

static void (*attach_modules)(void);
static Anchor *anchor;
static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

/* The state of one run through the modules. */
static bool measuring;
static Size used;
static char *segment_start; /* NULL if we are preloaded */
static bool segment_is_new;

PG_FUNCTION_INFO_V1(snowflake_internal_require_library);

static void refuse(void);
static void request_memory(void);
static void attach_memory(void);
static void attach_anchor(void);
static bool find_anchor(void);
static char *describe_layout(void);
static void attach_segment(void);
static Size measure(void);

void
shmem_init(void (*attach_all)(void))
{
	attach_modules = attach_all;
	if (!process_shared_preload_libraries_in_progress)
		return;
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
	Size offset = used;
	bool found = !segment_is_new;

	used += CACHELINEALIGN(size);
	if (measuring)
		return false;
	*pointer = segment_start ? segment_start + offset
							 : ShmemInitStruct(name, size, &found);
	if (!found)
		memset(*pointer, 0, size);
	return !found;
}

LWLock *
shmem_lock(ShmemLockId lock)
{
	return &anchor->locks[lock].lock;
}

/* To be called before any use of a module's memory. */
void
shmem_require(void)
{
	if (shmem_attached)
		return;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	attach_anchor();
	attach_segment();
	LWLockRelease(AddinShmemInitLock);
	shmem_attached = true;
}

/* Would shmem_require() fail, because another library laid out the memory? */
bool
shmem_conflicts(void)
{
	bool agrees;

	if (shmem_attached)
		return false;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	agrees = find_anchor();
	LWLockRelease(AddinShmemInitLock);
	return !agrees;
}

/*
 * Every install and update script begins with this check.  Without preloading,
 * older connections may still generate with an older library.  They would
 * refuse the new SQL, so the update has to wait.
 */
Datum
snowflake_internal_require_library(PG_FUNCTION_ARGS)
{
	version_require(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	if (shmem_conflicts())
		refuse();
	PG_RETURN_VOID();
}

static void
refuse(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(CONFLICT_MESSAGE), errhint(CONFLICT_HINT));
}

static void
request_memory(void)
{
	if (previous_request_hook)
		previous_request_hook();
	RequestAddinShmemSpace(ANCHOR_SIZE + measure());
}

static void
attach_memory(void)
{
	if (previous_startup_hook)
		previous_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	attach_anchor();
	attach_modules();
	LWLockRelease(AddinShmemInitLock);
	shmem_attached = true;
}

static void
attach_anchor(void)
{
	if (!find_anchor())
		refuse();
	if (*anchor->layout == '\0')
	{
		for (int i = 0; i < LOCKS; i++)
			LWLockInitialize(shmem_lock(i), new_tranche(lock_names[i]));
		strlcpy(anchor->layout, describe_layout(), sizeof(anchor->layout));
	}
	for (int i = 0; i < LOCKS; i++)
		LWLockRegisterTranche(shmem_lock(i)->tranche, lock_names[i]);
}

/* Returns false if the anchor is in use, and for another layout than ours. */
static bool
find_anchor(void)
{
	bool found;

	StaticAssertStmt(sizeof(Anchor) <= ANCHOR_SIZE, "the anchor is too large");
	anchor = ShmemInitStruct("snowflake anchor", ANCHOR_SIZE, &found);
	if (!found)
		memset(anchor, 0, ANCHOR_SIZE);
	return *anchor->layout == '\0' ||
		   strcmp(anchor->layout, describe_layout()) == 0;
}

static char *
describe_layout(void)
{
	static char text[sizeof(anchor->layout)];

	snprintf(text, sizeof(text), "%d/%zu", MEMORY_LAYOUT, measure());
	return text;
}

/* After an error the segment is let go of, and the next call starts afresh. */
static void
attach_segment(void)
{
	dsm_segment *segment;

	segment_is_new = anchor->segment == DSM_HANDLE_INVALID;
	segment = segment_is_new ? dsm_create(measure(), 0)
							 : dsm_attach(anchor->segment);
	if (segment == NULL)
		elog(ERROR, "could not attach to snowflake's shared memory");
	segment_start = dsm_segment_address(segment);
	used = 0;
	attach_modules();

	dsm_pin_mapping(segment);
	if (segment_is_new)
		dsm_pin_segment(segment);
	anchor->segment = dsm_segment_handle(segment);
}

static Size
measure(void)
{
	used = 0;
	measuring = true;
	attach_modules();
	measuring = false;
	return used;
}
