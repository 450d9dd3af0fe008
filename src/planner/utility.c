/*
 * utility.c
 *		Our hook for utility statements.
 *
 * Without preloading, a statement may load this library when it is already
 * running, and so has passed the hook.  We then find it in the active portal,
 * and have the portal's own hook tell us when it has ended.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"

#include "functions/nextval.h"
#include "planner/ddl_checks.h"
#include "planner/loose_calls.h"
#include "planner/utility.h"

typedef struct Running
{
	Node *statement; /* NULL: none */
	CommandId first_command;
} Running;

bool in_copy_from;

static ProcessUtility_hook_type previous_utility_hook;
static object_access_hook_type previous_object_hook;

/* The innermost statement whose result is to be checked. */
static Running running;

/*
 * The portal of the statement that loaded us, until its arguments are checked.
 */
static Portal first_portal;
static void (*previous_cleanup)(Portal portal);

static void notice_utility(PlannedStmt *plan, const char *query,
						   bool read_only_tree, ProcessUtilityContext context,
						   ParamListInfo params, QueryEnvironment *environment,
						   DestReceiver *dest, QueryCompletion *completion);
static void notice_object(ObjectAccessType access, Oid catalog, Oid object,
						  int column, void *arg);
static void notice_first_end(Portal portal);
static void check_running(void);

void
utility_init(void)
{
	Portal portal = ActivePortal;
	Node *statement;

	previous_utility_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = notice_utility;
	previous_object_hook = object_access_hook;
	object_access_hook = notice_object;

	if (portal == NULL || portal->portalSnapshot == NULL ||
		portal->cleanup == NULL || list_length(portal->stmts) != 1 ||
		(statement = linitial_node(PlannedStmt, portal->stmts)->utilityStmt) ==
			NULL)
		return;
	if (ddl_is_checked(statement))
		running = (Running){statement, portal->portalSnapshot->curcid};
	first_portal = portal;
	previous_cleanup = portal->cleanup;
	portal->cleanup = notice_first_end;
}

/* Called when the server folds one of our functions outside a query. */
void
utility_check_first_statement(void)
{
	Portal portal = first_portal;

	first_portal = NULL;
	if (portal != NULL)
		loose_calls_check(linitial_node(PlannedStmt, portal->stmts)
							  ->utilityStmt,
						  portal->sourceText);
}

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
	Running outer = running;

	/*
	 * The parts of a statement that is being checked need no checks of their
	 * own.
	 */
	bool is_part =
		context == PROCESS_UTILITY_SUBCOMMAND && outer.statement != NULL;

	if (!is_part)
		loose_calls_check(statement, query);
	running.statement = NULL;
	if (!is_part && ddl_is_checked(statement))
		running = (Running){statement, GetCurrentCommandId(false)};
	in_copy_from =
		IsA(statement, CopyStmt) && ((CopyStmt *) statement)->is_from;
	PG_TRY();
	{
		previous_utility_hook(plan, query, read_only_tree, context, params,
							  environment, dest, completion);
		check_running();
	}
	PG_FINALLY();
	{
		in_copy_from = was_in_copy;
		running = outer;
	}
	PG_END_TRY();
	if (forget)
		nextval_discard();
}

/*
 * CREATE INDEX CONCURRENTLY commits the index long before the statement ends.
 */
static void
notice_object(ObjectAccessType access, Oid catalog, Oid object, int column,
			  void *arg)
{
	if (previous_object_hook)
		previous_object_hook(access, catalog, object, column, arg);
	if (running.statement != NULL && access == OAT_POST_CREATE &&
		catalog == RelationRelationId && IsA(running.statement, IndexStmt) &&
		((IndexStmt *) running.statement)->concurrent)
		check_running();
}

static void
notice_first_end(Portal portal)
{
	portal->cleanup = previous_cleanup;
	first_portal = NULL;
	if (portal->status == PORTAL_DONE)
	{
		/* The server expects that a portal which is done cannot fail. */
		portal->status = PORTAL_ACTIVE;
		check_running();
		portal->status = PORTAL_DONE;
	}
	running.statement = NULL;
	previous_cleanup(portal);
}

static void
check_running(void)
{
	Running ended = running;

	running.statement = NULL;
	if (ended.statement != NULL)
		ddl_check_result(ended.statement, ended.first_command);
}
