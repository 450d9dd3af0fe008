/*
 * probe.c
 *		Asks the generator what a call would get.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "generator/generator.h"
#include "monitor/probe.h"

/*
 * Returns the error that a call would get, or NULL.  Asking the generator
 * itself means that no reason to refuse can be missing from the view.  *floor
 * is set to the database's floor, if the probe gets that far.
 */
ErrorData *
probe_error(const Layout *layout, int64 requested, int64 *floor)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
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
	return error;
}
