/*
 * probe.c
 *		Asks the generator what a call would get.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "state/shmem.h"
#include "shard/origin.h"
#include "shard/shard.h"
#include "generator/generator.h"
#include "monitor/probe.h"

/*
 * Returns the error that a call would get, or NULL.  Asking the generator
 * itself means that no reason to refuse can be missing from the view.  *floor
 * is set to the database's floor, if the probe gets that far.
 * The hint is never NULL, and begins with the detail.
 *
 * "once_promoted" asks a standby only about its shard settings and its origin.
 */
ErrorData *
probe_error(const Layout *layout, int64 requested, bool once_promoted,
			int64 *floor)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		shmem_require();
		settings_require();
		if (once_promoted)
			origin_check(shard_work_out(layout, requested, &NO_CLAIM, true),
						 shard_is_settable(layout, requested));
		else
			generator_probe(layout, requested, floor);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	if (error != NULL)
		error->hint = psprintf("%s%s%s", error->detail ? error->detail : "",
							   error->detail && error->hint ? " " : "",
							   error->hint ? error->hint : "");
	return error;
}
