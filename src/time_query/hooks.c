/*
 * hooks.c
 *		Where the planner calls us: the support function, and our hooks.
 *
 * Constant folding shows every call of a decoder to its support function.
 * That loads this library if need be, in time for our hooks to see even a
 * connection's first statement.  It also lets them return at once from all
 * other statements.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "utils/guc.h"

#include "common/compat.h"
#include "common/restoring.h"
#include "catalog/our_function.h"
#include "decode/left_out.h"
#include "time_query/hooks.h"
#include "time_query/time_order.h"
#include "time_query/time_paths.h"
#include "time_query/time_rewrite.h"
#include "time_query/timeless.h"

/*
 * What the planner is told that snowflake_timestamp() costs, in operators.  It
 * really costs about one, but it raises an error for an id that holds no time.
 * At this cost a join tests its simple conditions first, and a sort with a
 * LIMIT leaves the call until after the LIMIT.
 */
#define DECODER_COST 11

PG_FUNCTION_INFO_V1(snowflake_time_support);

static bool enable_time_rewrite = true;
static RelationHook previous_relation_hook;
static set_rel_pathlist_hook_type previous_paths_hook;

/* The start of the last statement to plan a call of a decoder. */
static TimestampTz decoder_seen_at;

static bool may_rewrite(void);
static void notice_relation(RELATION_HOOK_PARAMETERS);
static void notice_paths(PlannerInfo *root, RelOptInfo *rel, Index number,
						 RangeTblEntry *entry);

void
planner_hooks_init(void)
{
	DefineCustomBoolVariable("snowflake.enable_time_rewrite",
							 "Lets the planner use an id in place of its time, in conditions and for order.",
							 NULL, &enable_time_rewrite, true, PGC_USERSET,
							 GUC_EXPLAIN | GUC_ALLOW_IN_PARALLEL, NULL, NULL,
							 NULL);
	previous_relation_hook = relation_hook;
	relation_hook = notice_relation;
	previous_paths_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = notice_paths;
}

/*
 * This supports the marker of time_rewrite.c too.  Only the marker is boolean,
 * and it removes no row from an estimate.
 */
Datum
snowflake_time_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	SupportRequestSimplify *fold = (SupportRequestSimplify *) request;
	SupportRequestCost *cost = (SupportRequestCost *) request;

	if (IsA(request, SupportRequestSelectivity))
	{
		((SupportRequestSelectivity *) request)->selectivity = 1;
		PG_RETURN_POINTER(request);
	}
	if (IsA(request, SupportRequestCost) &&
		is_call_of(cost->node, "snowflake_timestamp") &&
		((FuncExpr *) cost->node)->location != CHEAP_CALL)
	{
		cost->per_tuple = DECODER_COST * cpu_operator_cost;
		PG_RETURN_POINTER(request);
	}
	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	if (fold->fcall->funcresulttype == BOOLOID)
		PG_RETURN_POINTER(time_rewrite_for_branch(fold->root, fold->fcall));

	decoder_seen_at = GetCurrentStatementStartTimestamp();
	PG_RETURN_POINTER(left_out_fill_in(fold->root, fold->fcall));
}

/* A restore must fill a materialized view with the rows that it had. */
static bool
may_rewrite(void)
{
	return decoder_seen_at == GetCurrentStatementStartTimestamp() &&
		   enable_time_rewrite && !is_restoring();
}

static void
notice_relation(RELATION_HOOK_PARAMETERS)
{
	if (previous_relation_hook)
		previous_relation_hook(RELATION_HOOK_ARGUMENTS);

	/* CREATE INDEX and CLUSTER consult the planner without a join tree. */
	if (!may_rewrite() || rel->rtekind != RTE_RELATION ||
		root->parse->jointree == NULL)
		return;
	time_rewrite_conditions(root, rel);
	if (rel->reloptkind == RELOPT_BASEREL)
		time_order_rewrite(root, rel);
}

static void
notice_paths(PlannerInfo *root, RelOptInfo *rel, Index number,
			 RangeTblEntry *entry)
{
	/* Another extension may replace the table's paths, so ours come first. */
	if (may_rewrite() && rel->indexlist != NIL && !entry->inh &&
		entry->tablesample == NULL && !IS_DUMMY_REL(rel))
		time_paths_add(root, rel);
	if (previous_paths_hook)
		previous_paths_hook(root, rel, number, entry);
	if (may_rewrite())
		timeless_decode_last(root, rel);
}
