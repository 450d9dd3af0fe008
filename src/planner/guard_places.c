/*
 * guard_places.c
 *		Puts a guard for counter ids beside each list of conditions.
 *
 * When a level of the query opens its first table, its conditions are still
 * plain expressions, and the planner goes on to place our guards as it does
 * the user's own.  A level without a table gives us no such moment, and a
 * subquery's outputs are not known by then.  For those we add to the finished
 * lists of a scan, a join or HAVING.  Paths share these lists, so they are
 * always extended in place.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"

#include "planner/counter_guard.h"
#include "planner/guard_places.h"

static int levels_below_barrier(const PlannerInfo *root);
static bool may_be_planning_barrier(const PlannerInfo *root);
static bool is_first_table(const PlannerInfo *root, const RelOptInfo *table);
static void guard_join_tree(PlannerInfo *root, Node *node);
static bool guard_filters(Node *node, void *root);
static void guard_output(PlannerInfo *root);
static void append_guard(List *conditions, void *guard);

/* The table has just entered the query. */
void
guard_query(PlannerInfo *root, const RelOptInfo *table)
{
	Query *query = root->parse;
	List *policies = root->simple_rte_array[table->relid]->securityQuals;
	int barrier = levels_below_barrier(root);
	List *all = NIL;
	ListCell *cell;

	/* An error about a row that any policy hides would reveal that row. */
	foreach (cell, policies)
		all = list_concat(all, lfirst(cell));
	if (all != NIL && barrier == 0)
		llast(policies) =
			list_concat(llast(policies),
						make_ands_implicit(counter_guard(root, all,
														 GUARD_AFTER_ALL)));

	if (table->reloptkind != RELOPT_BASEREL || !is_first_table(root, table))
		return;
	if (barrier == 1)
		guard_output(root);
	if (barrier > 0)
		return;
	guard_join_tree(root, (Node *) query->jointree);
	guard_after_joins(root);
}

/* The conditions that apply to the result of the FROM list. */
void
guard_after_joins(PlannerInfo *root)
{
	Query *query = root->parse;
	ListCell *cell;

	if (levels_below_barrier(root) > 0)
		return;
	foreach (cell, query->mergeActionList)
		guard_list(root, lfirst_node(MergeAction, cell)->qual);
	if (query->hasAggs || query->hasWindowFuncs)
	{
		guard_filters((Node *) root->processed_tlist, root);
		guard_filters(query->havingQual, root);
	}
	append_guard((List *) query->havingQual,
				 counter_guard(root, (List *) query->havingQual,
							   GUARD_BY_TIME));
}

/*
 * The guard for a condition that was translated for a branch of UNION ALL, or
 * NULL.
 */
Expr *
guard_for_branch(PlannerInfo *root, Expr *condition)
{
	return levels_below_barrier(root) > 0
			   ? NULL
			   : counter_guard(root, list_make1(condition), 0);
}

/* The list is of RestrictInfos. */
void
guard_restrictions(PlannerInfo *root, List *restrictions)
{
	Expr *guard =
		counter_guard(root, extract_actual_clauses(restrictions, false), 0);
	RestrictInfo *restriction;

	if (guard == NULL || levels_below_barrier(root) > 0)
		return;
	restriction = make_simple_restrictinfo(root, guard);
	restriction->security_level = root->qual_security_level;
	append_guard(restrictions, restriction);
}

/* The conditions are a list with AND implied. */
void
guard_list(PlannerInfo *root, Node *conditions)
{
	if (conditions != NULL && levels_below_barrier(root) == 0)
		append_guard((List *) conditions,
					 counter_guard(root, (List *) conditions, 0));
}

/*
 * The planner pushes a user's conditions into a security-barrier view, where
 * they meet rows that the view hides.  An error about such a row would reveal
 * it.  So this gives 1 for the view's own level, more for a subquery in its
 * FROM, else 0.
 */
static int
levels_below_barrier(const PlannerInfo *root)
{
	int found = 0;

	for (int levels = 1;
		 (root = root->parent_root) != NULL && root->simple_rel_array != NULL;
		 levels++)
		if (may_be_planning_barrier(root))
			found = levels;
	return found;
}

/*
 * Subqueries are planned in order, but a union's branches at the union's
 * place.
 */
static bool
may_be_planning_barrier(const PlannerInfo *root)
{
	bool follows_union = false;

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];
		RangeTblEntry *entry = root->simple_rte_array[i];

		if (rel == NULL || rel->rtekind != RTE_SUBQUERY ||
			rel->subroot != NULL || rel->pathlist != NIL)
			continue;
		follows_union |= entry->inh;
		if (entry->security_barrier ||
			(!follows_union && rel->reloptkind == RELOPT_BASEREL))
			return entry->security_barrier;
	}
	return false;
}

static bool
is_first_table(const PlannerInfo *root, const RelOptInfo *table)
{
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && rel != table && rel->rtekind == RTE_RELATION &&
			rel->reloptkind == RELOPT_BASEREL)
			return false;
	}
	return true;
}

static void
guard_join_tree(PlannerInfo *root, Node *node)
{
	ListCell *cell;

	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			guard_join_tree(root, lfirst(cell));
		guard_list(root, ((FromExpr *) node)->quals);
	}
	else if (IsA(node, JoinExpr))
	{
		guard_join_tree(root, ((JoinExpr *) node)->larg);
		guard_join_tree(root, ((JoinExpr *) node)->rarg);
		guard_list(root, ((JoinExpr *) node)->quals);
	}
}

/* The FILTER clauses of aggregates. */
static bool
guard_filters(Node *node, void *root)
{
	Expr **filter = NULL;
	Expr *guard;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		filter = &((Aggref *) node)->aggfilter;
	if (IsA(node, WindowFunc))
		filter = &((WindowFunc *) node)->aggfilter;
	if (filter != NULL && *filter != NULL &&
		(guard = counter_guard(root, make_ands_implicit(*filter),
							   GUARD_AFTER_ALL)) != NULL)
		*filter =
			make_andclause(lappend(list_copy(make_ands_implicit(*filter)),
								   guard));
	return expression_tree_walker(node, guard_filters, root);
}

/*
 * As a hidden column of the view, the guard meets only rows that the view
 * shows.
 */
static void
guard_output(PlannerInfo *root)
{
	Expr *guard =
		counter_guard(root, (List *) root->parse->jointree->quals, 0);

	if (guard != NULL)
		root->processed_tlist =
			lappend(root->processed_tlist,
					makeTargetEntry(guard,
									(AttrNumber) (list_length(root->processed_tlist) +
												  1),
									NULL, true));
}

/* A list that needs a guard is not empty, so it keeps its address. */
static void
append_guard(List *conditions, void *guard)
{
	if (guard != NULL && lappend(conditions, guard) != conditions)
		elog(ERROR, "could not add to an empty list of conditions");
}
