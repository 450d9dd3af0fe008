/*
 * citus_guard.c
 *		Writes the guards for counter ids into a query that Citus will plan.
 *
 * Citus runs some subqueries first, so our other hooks cannot trace the times
 * that those compute.  See citus_query.c.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "common/compat.h"
#include "planner/citus_guard.h"
#include "planner/counter_guard.h"
#include "planner/time_source.h"

/* Restates a condition on a subquery's columns in the subquery's own terms. */
typedef struct Descent
{
	int number; /* the subquery's place in the range table */
	List *outputs;
	bool has_failed;
} Descent;

static bool write_guards(Node *node, void *context);
static Node *with_guard(PlannerInfo *root, Node *condition);
static void guard_subqueries(PlannerInfo *root, List *conditions);
static void guard_subquery(PlannerInfo *root, int number, List *conditions);
static PlannerInfo *inlined_cte(PlannerInfo *root, const RangeTblEntry *entry);
static bool reads_row(Node *node, void *context);
static Node *descend(Node *node, void *context);

void
citus_guard_query(Query *query, PlannerInfo *top)
{
	write_guards((Node *) query, top);
}

static bool
write_guards(Node *node, void *context)
{
	PlannerInfo *root = context;
	Node **condition = NULL;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		root = unplanned_root((Query *) node, root);
		query_tree_walker(root->parse, write_guards, root, 0);
		condition = &root->parse->havingQual;
	}
	else
		expression_tree_walker(node, write_guards, root);

	if (IsA(node, FromExpr))
		condition = &((FromExpr *) node)->quals;
	else if (IsA(node, JoinExpr))
		condition = &((JoinExpr *) node)->quals;
	else if (IsA(node, MergeAction))
		condition = &((MergeAction *) node)->qual;
	else if (IsA(node, Aggref))
		condition = (Node **) &((Aggref *) node)->aggfilter;
	else if (IsA(node, WindowFunc))
		condition = (Node **) &((WindowFunc *) node)->aggfilter;
	if (condition == NULL || *condition == NULL)
		return false;
	if (IsA(node, FromExpr) ||
		(IsA(node, JoinExpr) && ((JoinExpr *) node)->jointype == JOIN_INNER))
		guard_subqueries(root, make_ands_implicit((Expr *) *condition));
	*condition = with_guard(root, *condition);
	return false;
}

/* The guard repeats every condition, since the planner may move them apart. */
static Node *
with_guard(PlannerInfo *root, Node *condition)
{
	List *conditions = make_ands_implicit((Expr *) condition);
	Expr *guard =
		counter_guard(root, conditions, GUARD_AFTER_ALL | GUARD_INDIRECT);

	return guard
			   ? (Node *) make_andclause(lappend(list_copy(conditions), guard))
			   : condition;
}

/*
 * A subquery may give only something that it computed from a time, such as the
 * day.  The server guards a condition on that when it moves the condition into
 * the subquery.  Citus may run the subquery alone, so we put the guard there.
 */
static void
guard_subqueries(PlannerInfo *root, List *conditions)
{
	ListCell *cell;

	check_stack_depth();

	/* A time that this level can see is guarded at this level. */
	if (conditions == NIL || counter_guard(root, conditions, 0) != NULL)
		return;
	foreach (cell, root->parse->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);
		PlannerInfo *below = NULL;

		if (entry->rtekind == RTE_SUBQUERY && !entry->security_barrier)
			below = unplanned_root(entry->subquery, root);
		else if (entry->rtekind == RTE_CTE && !entry->self_reference)
			below = inlined_cte(root, entry);
		if (below != NULL)
			guard_subquery(below, foreach_current_index(cell) + 1, conditions);
	}
}

/* The conditions are those of the level above, whose entry "number" this is. */
static void
guard_subquery(PlannerInfo *root, int number, List *conditions)
{
	Query *query = root->parse;
	List *on_rows = NIL;
	List *on_groups = NIL;
	List *outputs;
	ListCell *cell;

	/* Such a subquery drops rows that the conditions would never meet. */
	if (query->commandType != CMD_SELECT || query->limitCount != NULL ||
		query->limitOffset != NULL || query->hasDistinctOn)
		return;
	if (query->setOperations != NULL)
	{
		foreach (cell, query->rtable)
		{
			RangeTblEntry *branch = lfirst(cell);

			if (branch->rtekind == RTE_SUBQUERY)
				guard_subquery(unplanned_root(branch->subquery, root), number,
							   conditions);
		}
		return;
	}
	outputs = ungrouped_outputs(query);
	foreach (cell, conditions)
	{
		Descent descent = {number, outputs};
		Node *condition = descend(lfirst(cell), &descent);

		if (descent.has_failed || checkExprHasSubLink(condition) ||
			contain_windowfuncs(condition) ||
			expression_returns_set(condition) ||
			contain_volatile_functions(condition))
			continue;
		if (!contain_aggs_of_level(condition, 0))
			on_rows = lappend(on_rows, condition);
		else if (!reads_row(condition, NULL))
			on_groups = lappend(on_groups, condition);
	}
	query->jointree->quals =
		make_and_qual(query->jointree->quals,
					  (Node *) counter_guard(root, on_rows, GUARD_AFTER_ALL));
	query->havingQual =
		make_and_qual(query->havingQual,
					  (Node *) counter_guard(root, on_groups, GUARD_BY_TIME));
	guard_subqueries(root, on_rows);
}

/* NULL unless the server would treat the CTE as a subquery of its one user. */
static PlannerInfo *
inlined_cte(PlannerInfo *root, const RangeTblEntry *entry)
{
	PlannerInfo *below = root_of_cte(root, entry);
	ListCell *cell;

	foreach (cell, below ? below->parent_root->parse->cteList : NIL)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (cte->ctequery == (Node *) below->parse && cte->cterefcount == 1 &&
			!cte->cterecursive && cte->ctematerialized != CTEMaterializeAlways)
			return below;
	}
	return NULL;
}

/*
 * Does it read a column outside any aggregate?  That column may not be
 * grouped, so such a condition cannot go into HAVING.
 */
static bool
reads_row(Node *node, void *context)
{
	return node != NULL && !IsA(node, Aggref) &&
		   (IsA(node, Var) || expression_tree_walker(node, reads_row, NULL));
}

static Node *
descend(Node *node, void *context)
{
	Descent *descent = context;
	Var *column = (Var *) node;
	TargetEntry *output;

	if (node == NULL)
		return NULL;
	if (IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		IsA(node, CurrentOfExpr))
		descent->has_failed = true;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, descend, descent);
	output = get_tle_by_resno(descent->outputs, column->varattno);
	if (column->varno == descent->number && column->varlevelsup == 0 &&
		output != NULL && exprType((Node *) output->expr) == column->vartype)
		return (Node *) copyObject(output->expr);
	descent->has_failed = true;
	return node;
}
