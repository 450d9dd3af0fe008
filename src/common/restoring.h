/*
 * restoring.h
 *		Is this session restoring what an earlier release may have stored?
 */
#ifndef SNOWFLAKE_RESTORING_H
#define SNOWFLAKE_RESTORING_H

#include "access/parallel.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/guc.h"

/*
 * A dump must restore whole, so checks that are stricter than a release's
 * stand aside for it.  Every dump turns check_function_bodies off.  So do some
 * migration scripts, but a dump needs no exception for these statements.  Only
 * a query is planned without a portal, and a dump's parallel workers build its
 * indexes.
 */
static inline bool
is_restoring(void)
{
	CommandTag tag = IsParallelWorker() ? CMDTAG_CREATE_INDEX
					 : ActivePortal		? ActivePortal->commandTag
										: CMDTAG_SELECT;

	return IsBinaryUpgrade ||
		   (!check_function_bodies && tag != CMDTAG_SELECT &&
			tag != CMDTAG_UPDATE && tag != CMDTAG_DELETE &&
			tag != CMDTAG_MERGE && tag != CMDTAG_DO && tag != CMDTAG_CALL);
}

#endif
