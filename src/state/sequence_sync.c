/*
 * sequence_sync.c
 *		Keeps a subscription from lowering the database's mark.
 *
 * From PostgreSQL 19 on, a subscription to all sequences overwrites our mark
 * with its publisher's, which may be below this database's own ids.  The
 * worker that does so runs our code only if we are preloaded.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"

#include "state/database_mark.h"
#include "state/sequence_sync.h"
#include "state/shmem.h"

/*
 * Called just before each commit.  The worker's first transactions only read,
 * so we learn the old mark there, and can put it back when a later one
 * commits.
 */
void
sequence_sync_commit(void)
{
	if (unlikely(MyBgworkerEntry != NULL) && shmem_attached &&
		IsNormalProcessingMode() && OidIsValid(MyDatabaseId) &&
		strcmp(MyBgworkerEntry->bgw_function_name, "SequenceSyncWorkerMain") ==
			0)
		database_mark_advance(0, PAGE_MISSING_OK);
}
