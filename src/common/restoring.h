/*
 * restoring.h
 *		Is this session restoring what an earlier release may have stored?
 */
#ifndef SNOWFLAKE_RESTORING_H
#define SNOWFLAKE_RESTORING_H

#include "access/parallel.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/guc.h"

/*
 * A dump must restore whole, so checks that are stricter than a release's
 * stand aside for it.  Every dump turns check_function_bodies off.  So do some
 * migration scripts, and therefore only the statements that a dump needs are
 * excused.
 */
static inline bool
is_restoring(void)
{
	PlannedStmt *plan;

	if (IsBinaryUpgrade || check_function_bodies)
		return IsBinaryUpgrade;
	plan = ActivePortal ? PortalGetPrimaryStmt(ActivePortal) : NULL;
	switch (plan ? ActivePortal->commandTag : CMDTAG_UNKNOWN)
	{
		case CMDTAG_ALTER_DOMAIN:
		case CMDTAG_ALTER_FOREIGN_TABLE:
		case CMDTAG_CREATE_FOREIGN_TABLE:
		case CMDTAG_CREATE_INDEX:
		case CMDTAG_CREATE_TABLE:
		case CMDTAG_CREATE_TRIGGER:
		case CMDTAG_REFRESH_MATERIALIZED_VIEW:
			return true;
		case CMDTAG_COPY:
			return castNode(CopyStmt, plan->utilityStmt)->is_from;
		case CMDTAG_ALTER_TABLE:
		case CMDTAG_INSERT:

			/*
			 * A dump has no search path, except while an index is built on 17
			 * or later.  Its INSERT reads no table, and so has only its target
			 * and its values in the range table.
			 */
			return (*namespace_search_path == '\0' ||
					!strcmp(namespace_search_path, "pg_catalog, pg_temp")) &&
				   list_length(plan->rtable) <= 2;
		default:
			return IsParallelWorker();
	}
}

#endif
