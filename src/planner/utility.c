/*
 * utility.c
 *		Our hook for utility statements: COPY and DISCARD have no other.
 */
#include "postgres.h"

#include "tcop/utility.h"

#include "functions/nextval.h"
#include "planner/utility.h"

bool in_copy_from;

static ProcessUtility_hook_type previous_utility_hook;

static void notice_utility(PlannedStmt *statement, const char *query,
						   bool read_only_tree, ProcessUtilityContext context,
						   ParamListInfo params, QueryEnvironment *environment,
						   DestReceiver *dest, QueryCompletion *completion);

void
utility_init(void)
{
	previous_utility_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = notice_utility;
}

static void
notice_utility(PlannedStmt *statement, const char *query, bool read_only_tree,
			   ProcessUtilityContext context, ParamListInfo params,
			   QueryEnvironment *environment, DestReceiver *dest,
			   QueryCompletion *completion)
{
	DiscardStmt *discard = (DiscardStmt *) statement->utilityStmt;
	CopyStmt *copy = (CopyStmt *) statement->utilityStmt;
	bool outer = in_copy_from;
	bool forget =
		IsA(discard, DiscardStmt) && (discard->target == DISCARD_ALL ||
									  discard->target == DISCARD_SEQUENCES);

	in_copy_from = IsA(copy, CopyStmt) && copy->is_from;
	PG_TRY();
	{
		previous_utility_hook(statement, query, read_only_tree, context,
							  params, environment, dest, completion);
	}
	PG_FINALLY();
	{
		in_copy_from = outer;
	}
	PG_END_TRY();
	if (forget)
		nextval_discard();
}
