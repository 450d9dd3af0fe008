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
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "utils/guc.h"

#include "common/compat.h"
#include "catalog/citus.h"
#include "catalog/our_function.h"
#include "planner/citus_query.h"
#include "planner/guard_places.h"
#include "time_query/hooks.h"
#include "planner/left_out.h"
#include "time_query/time_order.h"
#include "time_query/time_rewrite.h"
#include "planner/utility.h"

PG_FUNCTION_INFO_V1(snowflake_time_support);

static RelationHook previous_relation_hook;
static set_rel_pathlist_hook_type previous_scan_hook;
static set_join_pathlist_hook_type previous_join_hook;
static create_upper_paths_hook_type previous_upper_hook;

/* The start of the last statement to plan a call of a decoder. */
static TimestampTz decoder_seen_at;

static bool needs_our_work(const PlannerInfo *root);
static void notice_relation(RELATION_HOOK_PARAMETERS);
static void notice_scan(PlannerInfo *root, RelOptInfo *rel, Index number,
						RangeTblEntry *entry);
static void notice_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
						RelOptInfo *inner, JoinType type,
						JoinPathExtraData *extra);
static void notice_stage(PlannerInfo *root, UpperRelationKind stage,
						 RelOptInfo *input, RelOptInfo *output, void *extra);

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
	previous_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = notice_scan;
	previous_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = notice_join;
	previous_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = notice_stage;
	citus_query_init();
}

/*
 * This supports the markers of time_rewrite.c and the guard of counter_guard.c
 * too.  Only they are boolean, and none of them removes a row from an
 * estimate.
 */
Datum
snowflake_time_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSelectivity))
	{
		((SupportRequestSelectivity *) request)->selectivity = 1;
		PG_RETURN_POINTER(request);
	}
	if (!IsA(request, SupportRequestSimplify) ||
		is_call_of((Node *) request->fcall, "snowflake_internal_guard"))
		PG_RETURN_POINTER(NULL);
	if (request->fcall->funcresulttype == BOOLOID)
		PG_RETURN_POINTER(time_rewrite_for_child(request->root,
												 request->fcall));

	decoder_seen_at = GetCurrentStatementStartTimestamp();
	citus_query_check_first_call(request->root, request->fcall);
	utility_check_first_call(request->root, request->fcall);
	PG_RETURN_POINTER(left_out_fill_in(request->root, request->fcall));
}

/*
 * Citus sends a change of its tables to the shards as it was written, and it is
 * rewritten and guarded there.  A guard here would only make Citus refuse it.
 */
static bool
needs_our_work(const PlannerInfo *root)
{
	Query *query = root->parse;

	return decoder_seen_at == GetCurrentStatementStartTimestamp() &&
		   (query->resultRelation == 0 ||
			!citus_manages(rt_fetch(query->resultRelation, query->rtable)
							   ->relid));
}

static void
notice_relation(RELATION_HOOK_PARAMETERS)
{
	if (previous_relation_hook)
		previous_relation_hook(RELATION_HOOK_ARGUMENTS);

	/* CREATE INDEX and CLUSTER consult the planner without a join tree. */
	if (!needs_our_work(root) || rel->rtekind != RTE_RELATION ||
		root->parse->jointree == NULL)
		return;

	/* The guards must see the conditions as they were written. */
	guard_query(root, rel);
	time_rewrite_conditions(root, rel);
	if (enable_time_rewrite && rel->reloptkind == RELOPT_BASEREL)
		time_order_rewrite(root, rel);
}

static void
notice_scan(PlannerInfo *root, RelOptInfo *rel, Index number,
			RangeTblEntry *entry)
{
	if (previous_scan_hook)
		previous_scan_hook(root, rel, number, entry);
	if (entry->rtekind == RTE_RELATION || !needs_our_work(root))
		return;
	if (!entry->inh)
		guard_restrictions(root, rel->baserestrictinfo);
	if (rel->reloptkind == RELOPT_BASEREL)
		guard_after_joins(root);
}

static void
notice_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
			RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	if (previous_join_hook)
		previous_join_hook(root, join, outer, inner, type, extra);
	if (!needs_our_work(root))
		return;

	/* A join of tables alone was guarded when they were opened. */
	for (int i = -1; (i = bms_next_member(join->relids, i)) >= 0;)
		if (root->simple_rel_array[i] != NULL &&
			root->simple_rel_array[i]->rtekind != RTE_RELATION)
		{
			guard_restrictions(root, extra->restrictlist);
			return;
		}
}

/* Every level of a query ends with this stage, even one that has no table. */
static void
notice_stage(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
			 RelOptInfo *output, void *extra)
{
	if (previous_upper_hook)
		previous_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL && root->parse->onConflict != NULL &&
		needs_our_work(root))
		guard_list(root, root->parse->onConflict->onConflictWhere);
}
