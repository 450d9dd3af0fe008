/*
 * utility.c
 *		Our hook for utility statements.
 *
 * Without preloading, a statement may be running already when it loads this
 * library, and so has passed the hook.  For DDL, two event triggers load the
 * library and stand in for the hook.  For any other statement, the first call
 * of a decoder does.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "nodes/memnodes.h"
#include "optimizer/optimizer.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"
#include "utils/snapmgr.h"

#include "catalog/our_function.h"
#include "generator/nextval.h"
#include "planner/ddl_checks.h"
#include "planner/left_out.h"
#include "planner/loose_calls.h"
#include "planner/utility.h"

PG_FUNCTION_INFO_V1(snowflake_internal_notice_ddl);

bool in_copy_from;

static ProcessUtility_hook_type previous_utility_hook;
static object_access_hook_type previous_object_hook;

/* The innermost statement that has passed through the hook, or NULL. */
static Node *hooked;

/* Has a CREATE INDEX CONCURRENTLY begun, and not yet made its index? */
static bool awaits_index;

/* The session's latest id at the time when it last created a relation. */
static int64 id_before_rewrite = -1;

/*
 * The start of the statement that loaded us, until something has checked it.
 */
static TimestampTz loaded_at;

static void notice_utility(PlannedStmt *plan, const char *query,
						   bool read_only_tree, ProcessUtilityContext context,
						   ParamListInfo params, QueryEnvironment *environment,
						   DestReceiver *dest, QueryCompletion *completion);
static void notice_object(ObjectAccessType access, Oid catalog, Oid object,
						  int column, void *arg);
static void check_before(Node *statement, const char *query);
static void check_after(const Node *statement, CommandId first_command);
static bool is_concurrent_index(const Node *statement);

void
utility_init(void)
{
	previous_utility_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = notice_utility;
	previous_object_hook = object_access_hook;
	object_access_hook = notice_object;
	loaded_at = ActivePortal ? GetCurrentStatementStartTimestamp() : 0;
}

/* The function of both event triggers. */
Datum
snowflake_internal_notice_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *trigger = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR,
				errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("snowflake_internal_notice_ddl can only be called as an event trigger"),
				errhint("The extension calls it by itself."));
	loaded_at = 0;
	if (hooked == NULL && strcmp(trigger->event, "ddl_command_start") == 0)
		check_before(trigger->parsetree, NULL);
	else if (hooked == NULL && ActiveSnapshotSet())
		check_after(trigger->parsetree, GetActiveSnapshot()->curcid);
	PG_RETURN_VOID();
}

/* Called whenever the server folds a call of a decoder. */
void
utility_check_first_call(const PlannerInfo *root, const FuncExpr *call)
{
	bool is_first = loaded_at == GetCurrentStatementStartTimestamp();
	Portal portal = ActivePortal;

	loaded_at = 0;
	if (!is_first || root != NULL || portal == NULL || portal->stmts == NIL)
		return;
	loose_calls_check(linitial_node(PlannedStmt, portal->stmts)->utilityStmt,
					  portal->sourceText);

	/*
	 * We cannot see a CALL or EXECUTE inside a function.  But if the executor
	 * is preparing a call that names no column, that is most likely their
	 * argument.
	 */
	if ((portal->commandTag == CMDTAG_DO ||
		 portal->commandTag == CMDTAG_CALL ||
		 portal->commandTag == CMDTAG_SELECT) &&
		strcmp(CurrentMemoryContext->name, "ExecutorState") == 0 &&
		!contain_var_clause((Node *) call->args) &&
		(is_call_of(linitial(call->args), "snowflake_default_layout") ||
		 is_call_of(llast(call->args), "snowflake_default_layout")))
		left_out_refuse(call->funcid);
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
	CommandId first_command = GetCurrentCommandId(false);
	bool was_in_copy = in_copy_from;
	Node *outer = hooked;

	/*
	 * The parts of a statement that is being checked need no checks of their
	 * own.
	 */
	bool is_part = context == PROCESS_UTILITY_SUBCOMMAND && outer != NULL &&
				   ddl_is_checked(outer);

	if (!is_part)
		check_before(statement, query);
	hooked = statement;
	in_copy_from =
		IsA(statement, CopyStmt) && ((CopyStmt *) statement)->is_from;
	PG_TRY();
	{
		previous_utility_hook(plan, query, read_only_tree, context, params,
							  environment, dest, completion);
	}
	PG_FINALLY();
	{
		in_copy_from = was_in_copy;
		hooked = outer;
	}
	PG_END_TRY();
	if (!is_part)
		check_after(statement, first_command);
	if (forget)
		nextval_discard();
}

/*
 * Two checks cannot wait for the end of the statement.
 *
 * A rewrite creates a relation, fills it, and then alters the table.  So an id
 * that is drawn between those two events is for its rows, and not one that an
 * event trigger drew.
 *
 * CREATE INDEX CONCURRENTLY commits the index long before the statement ends.
 */
static void
notice_object(ObjectAccessType access, Oid catalog, Oid object, int column,
			  void *arg)
{
	CommandId command;

	if (previous_object_hook)
		previous_object_hook(access, catalog, object, column, arg);
	if (catalog != RelationRelationId)
		return;
	if (access == OAT_POST_CREATE)
		id_before_rewrite = nextval_latest();
	if (access == OAT_POST_ALTER && id_before_rewrite != nextval_latest())
		ddl_check_rewrite(object);
	if (!awaits_index || access != OAT_POST_CREATE)
		return;
	awaits_index = false;
	command = GetCurrentCommandId(false);
	CommandCounterIncrement();
	ddl_check_table(IndexGetRelation(object, true), command);
}

static void
check_before(Node *statement, const char *query)
{
	awaits_index = is_concurrent_index(statement);
	loose_calls_check(statement, query);
}

static void
check_after(const Node *statement, CommandId first_command)
{
	if (ddl_is_checked(statement) && !is_concurrent_index(statement))
		ddl_check_result(statement, first_command);
}

static bool
is_concurrent_index(const Node *statement)
{
	return IsA(statement, IndexStmt) &&
		   ((const IndexStmt *) statement)->concurrent;
}
