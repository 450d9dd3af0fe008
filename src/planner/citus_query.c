/*
 * citus_query.c
 *		Prepares a query for Citus's planner.
 *
 * Citus works from a copy of the query that it takes before the server plans
 * it, and so never sees what our other hooks do.  That would go wrong twice:
 *
 * 1. It folds expressions without their query.  A left-out layout then looks
 *    like one in a table's definition, and becomes 'standard'.
 * 2. It runs some subqueries first, and puts their results in their place.  A
 *    time that they computed can then no longer be traced to a counter's id.
 *
 * So we write the layouts, and the guards for such times, into the query
 * itself.  Citus must be loaded first, which makes our hook run before its own.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "common/restoring.h"
#include "common/settings.h"
#include "catalog/citus.h"
#include "catalog/other_layout.h"
#include "catalog/our_function.h"
#include "planner/citus_guard.h"
#include "planner/citus_query.h"
#include "planner/time_source.h"

typedef struct Survey
{
	bool has_call;
	List *tables;
} Survey;

static planner_hook_type previous_hook;

/* The start of the statement that loaded us, until our hook has run. */
static TimestampTz loaded_at;

static PlannedStmt *notice_query(Query *query, const char *text, int options,
								 ParamListInfo params MORE_PLANNER_PARAMETERS);
static bool needs_preparing(Query *query);
static bool survey_query(Node *node, void *context);
static bool may_decode(const Node *node);
static bool is_decoder(const Node *node);
static bool holds_decoder(Node *node, void *context);
static Node *write_layouts(Node *node, void *context);

void
citus_query_init(void)
{
	if (!settings_find_citus())
		return;
	previous_hook = planner_hook ? planner_hook : standard_planner;
	planner_hook = notice_query;
	if (!process_shared_preload_libraries_in_progress)
		loaded_at = GetCurrentStatementStartTimestamp();
}

/* Without preloading, Citus may be at work on the query that loads us. */
void
citus_query_check_first_call(const PlannerInfo *root, const FuncExpr *call)
{
	if (root == NULL && loaded_at != 0 &&
		loaded_at == GetCurrentStatementStartTimestamp() &&
		(is_call_of(linitial(call->args), "snowflake_default_layout") ||
		 is_call_of(llast(call->args), "snowflake_default_layout")) &&
		citus_is_installed() && other_layout() != NULL && !is_restoring())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake must be loaded via shared_preload_libraries to find a left-out layout beside Citus"),
				errhint("Add 'snowflake' to shared_preload_libraries, after 'citus', and restart the server."));
}

static PlannedStmt *
notice_query(Query *query, const char *text, int options,
			 ParamListInfo params MORE_PLANNER_PARAMETERS)
{
	PlannerInfo *top;
	PlannedStmt *plan;

	loaded_at = 0;
	if (!needs_preparing(query))
		return previous_hook(query, text, options,
							 params MORE_PLANNER_ARGUMENTS);

	top = makeNode(PlannerInfo);
	top->glob = makeNode(PlannerGlobal);
	query = (Query *) write_layouts((Node *) query, top);
	citus_guard_query(query, top);
	plan = previous_hook(query, text, options, params MORE_PLANNER_ARGUMENTS);

	/* The plan must be made again if the layouts that we wrote may change. */
	plan->relationOids =
		list_concat_copy(plan->relationOids, top->glob->relationOids);
	plan->invalItems =
		list_concat_copy(plan->invalItems, top->glob->invalItems);
	plan->transientPlan |= top->glob->transientPlan;
	return plan;
}

static bool
needs_preparing(Query *query)
{
	Survey survey = {0};
	ListCell *cell;

	survey_query((Node *) query, &survey);
	foreach (cell, survey.has_call ? survey.tables : NIL)
		if (citus_manages(lfirst_oid(cell)))
			return true;
	return false;
}

static bool
survey_query(Node *node, void *context)
{
	Survey *survey = context;
	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, survey_query, survey,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		if (entry->rtekind == RTE_RELATION)
			survey->tables = lappend_oid(survey->tables, entry->relid);
		return false;
	}
	survey->has_call = survey->has_call || may_decode(node);
	return expression_tree_walker(node, survey_query, survey);
}

/* Is it a call of a decoder, or of an SQL function that may inline to one? */
static bool
may_decode(const Node *node)
{
	Oid function = IsA(node, FuncExpr) ? ((const FuncExpr *) node)->funcid
				   : IsA(node, OpExpr) ? ((const OpExpr *) node)->opfuncid
									   : InvalidOid;
	HeapTuple row;

	if (function < FirstUnpinnedObjectId)
		return false;
	row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	return is_decoder(node) ||
		   (row != NULL &&
			((Form_pg_proc) GETSTRUCT(row))->prolang == SQLlanguageId);
}

static bool
is_decoder(const Node *node)
{
	return IsA(node, FuncExpr) &&
		   strcmp(our_function_symbol(get_func_support(((const FuncExpr *) node)
														   ->funcid)),
				  "snowflake_time_support") == 0;
}

static bool
holds_decoder(Node *node, void *context)
{
	return node != NULL && (is_decoder(node) ||
							expression_tree_walker(node, holds_decoder, NULL));
}

/* Folding a call with its query gives it its layout, or refuses it. */
static Node *
write_layouts(Node *node, void *context)
{
	PlannerInfo *root = context;
	Node *folded;

	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, write_layouts,
										   unplanned_root((Query *) node,
														  root),
										   0);
	folded = expression_tree_mutator(node, write_layouts, root);

	/* Citus sends the query on as text, where FROM takes only a call. */
	if (IsA(folded, RangeTblFunction) &&
		!IsA(((RangeTblFunction *) folded)->funcexpr, FuncExpr))
		return copyObject(node);
	if (!may_decode(folded))
		return folded;
	node = folded;
	folded = eval_const_expressions(root, node);
	return holds_decoder(folded, NULL) ? folded : node;
}
