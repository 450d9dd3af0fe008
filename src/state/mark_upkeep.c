/*
 * mark_upkeep.c
 *		Writes of the database's mark by transactions that draw no id.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"

#include "state/database_mark.h"
#include "state/mark_upkeep.h"
#include "state/shmem.h"

PG_FUNCTION_INFO_V1(snowflake_mark_at_commit);

static void end_transaction(XactEvent event, void *arg);
static bool is_syncing_sequences(void);

void
mark_upkeep_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
}

/*
 * The update script calls this, to have the mark stored in the new version's
 * unit.  That cannot be rolled back, so it waits for the commit.
 */
Datum
snowflake_mark_at_commit(PG_FUNCTION_ARGS)
{
	shmem_require();
	mark_page_updating = true;
	PG_RETURN_VOID();
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (unlikely(mark_page_updating))
	{
		mark_page_updating = false;
		if (event == XACT_EVENT_PRE_COMMIT)
			database_mark_advance(0, PAGE_MISSING_OK);
	}

	/*
	 * A subscription to all sequences overwrites our mark with its
	 * publisher's, which may be below this database's own ids.  The worker's
	 * first transactions only read, so we learn the old value in time to put
	 * it back.
	 */
	if (unlikely(MyBgworkerEntry != NULL) && event == XACT_EVENT_PRE_COMMIT &&
		is_syncing_sequences())
		database_mark_advance(0, PAGE_MISSING_OK);
}

/*
 * PostgreSQL 19 has such a worker.  It runs our code only if we are preloaded.
 */
static bool
is_syncing_sequences(void)
{
	return shmem_attached && IsNormalProcessingMode() &&
		   OidIsValid(MyDatabaseId) &&
		   strcmp(MyBgworkerEntry->bgw_function_name,
				  "SequenceSyncWorkerMain") == 0;
}
