/*
 * utility.c
 *		Our hook for utility statements, which notices COPY and DISCARD.
 */
#include "postgres.h"

#include "tcop/utility.h"

#include "generator/nextval.h"
#include "generator/utility.h"

bool in_copy_from;

static ProcessUtility_hook_type previous_hook;

static void notice_utility(PlannedStmt *plan, const char *query,
						   bool read_only_tree, ProcessUtilityContext context,
						   ParamListInfo params, QueryEnvironment *environment,
						   DestReceiver *dest, QueryCompletion *completion);

void
utility_init(void)
{
	previous_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = notice_utility;
}

/* The server may free the statement while it runs, so we read it first. */
static void
notice_utility(PlannedStmt *plan, const char *query, bool read_only_tree,
			   ProcessUtilityContext context, ParamListInfo params,
			   QueryEnvironment *environment, DestReceiver *dest,
			   QueryCompletion *completion)
{
	Node *statement = plan->utilityStmt;
	DiscardStmt *discard = (DiscardStmt *) statement;
	bool forget =
		IsA(discard, DiscardStmt) && (discard->target == DISCARD_ALL ||
									  discard->target == DISCARD_SEQUENCES);
	bool was_in_copy = in_copy_from;

	in_copy_from =
		IsA(statement, CopyStmt) && ((CopyStmt *) statement)->is_from;
	PG_TRY();
	{
		previous_hook(plan, query, read_only_tree, context, params,
					  environment, dest, completion);
	}
	PG_FINALLY();
	{
		in_copy_from = was_in_copy;
	}
	PG_END_TRY();
	if (forget)
		nextval_discard();
}
