/*
 * idle_guards.c
 *		Spares a large scan its guard, if the table has no counter id.
 *
 * The guard of counter_guard.c adds a fifth to the cost of a plain index scan.
 * A plan outlives the table's contents, so only the executor can tell that the
 * guard has nothing to find: by one look into the index, with the scan's own
 * snapshot.
 */
#include "postgres.h"

#include "access/genam.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

#include "catalog/our_function.h"
#include "import/id_index.h"
#include "planner/idle_guards.h"

/* The look costs as much as guarding a hundred rows. */
#define LEAST_ROWS 500

static ExecutorStart_hook_type previous_hook;

static void notice_start(QueryDesc *query, int flags);
static bool visit(PlanState *node, void *context);
static bool is_idle(ScanState *scan, const FuncExpr *guard);

void
idle_guards_init(void)
{
	previous_hook =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = notice_start;
}

static void
notice_start(QueryDesc *query, int flags)
{
	previous_hook(query, flags);
	if (!(flags & EXEC_FLAG_EXPLAIN_ONLY))
		visit(query->planstate, NULL);
}

static bool
visit(PlanState *node, void *context)
{
	List *conditions = node->plan->qual;
	List *others;

	if (node->plan->total_cost < LEAST_ROWS * cpu_tuple_cost)
		return false;
	if (!IsA(node, SeqScanState) && !IsA(node, IndexScanState) &&
		!IsA(node, IndexOnlyScanState) && !IsA(node, BitmapHeapScanState))
		return planstate_tree_walker(node, visit, NULL);
	if (conditions == NIL ||
		!is_call_of(llast(conditions), "snowflake_internal_guard"))
		return false;

	/* A sequential scan may have been set up for having conditions. */
	others = list_truncate(list_copy(conditions), list_length(conditions) - 1);
	if ((others != NIL || !IsA(node, SeqScanState)) &&
		!contain_subplans((Node *) others) &&
		is_idle((ScanState *) node, llast(conditions)))
	{
		MemoryContext previous =
			MemoryContextSwitchTo(node->state->es_query_cxt);

		node->qual = ExecInitQual(others, node);
		MemoryContextSwitchTo(previous);
	}
	return false;
}

/*
 * Does the guard begin with is_counter() of one column, which has no such id?
 */
static bool
is_idle(ScanState *scan, const FuncExpr *guard)
{
	CaseExpr *choice = linitial(guard->args);
	Expr *when = IsA(choice, CaseExpr)
					 ? linitial_node(CaseWhen, choice->args)->expr
					 : NULL;
	FuncExpr *test =
		is_andclause(when) ? linitial(((BoolExpr *) when)->args) : NULL;
	Var *column = is_call_of((Node *) test, "snowflake_internal_is_counter")
					  ? column_in(linitial(test->args))
					  : NULL;
	Const *layout = column ? lsecond(test->args) : NULL;
	Relation index;
	bool has_none;

	if (column != NULL && IsA(scan, IndexOnlyScanState))
		column =
			column_in((Node *) list_nth_node(TargetEntry,
											 ((IndexOnlyScan *) scan->ps.plan)
												 ->indextlist,
											 column->varattno - 1)
						  ->expr);
	if (column == NULL || !IsA(layout, Const) || layout->constisnull ||
		(index = id_index_open(scan->ss_currentRelation, column->varattno)) ==
			NULL)
		return false;

	/* An old snapshot may see rows that a new index lacks. */
	has_none =
		!index->rd_index->indcheckxmin &&
		id_index_find(scan->ss_currentRelation, index,
					  scan->ps.state->es_snapshot, 0,
					  layout_counters_end((const Layout *)
											  DatumGetPointer(layout
																  ->constvalue)) -
						  1,
					  ForwardScanDirection) < 0;
	index_close(index, AccessShareLock);
	return has_none;
}
