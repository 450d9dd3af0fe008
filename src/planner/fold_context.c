/*
 * fold_context.c
 *		Tells whose expression the planner is folding.
 *
 * A support function gets a call and a PlannerInfo, and the call's Vars
 * usually belong to that PlannerInfo's query.  These are the three cases where
 * they do not.  Taking them at face value would give a call another column's
 * layout.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "planner/fold_context.h"

static bool holds_subplan(Node *node, void *number);
static bool holds_var(Node *node, void *var);
static bool shares_var(Node *node, void *functions);

/*
 * An index, partition key or generated column is folded without a root.  A
 * CHECK constraint is folded with the query's, after its tables were opened.
 * By then the query's own expressions are done, except for placeholders in
 * lateral references, which come before the equivalence classes are complete.
 */
bool
fold_is_of_definition(const PlannerInfo *root)
{
	return root == NULL || root->ec_merging_done ||
		   (root->simple_rel_array != NULL && !root->hasLateralRTEs);
}

/*
 * Having planned an EXISTS, make_subplan() tries to plan it again for hashing.
 * It first folds the subquery's WHERE clause with the outer query's root. That
 * is the only folding between the planning of a subquery and its entry in the
 * query.  PostgreSQL 19 passes a bare root there, which has the subquery but
 * no parent.  Returns the outer query's root, or NULL for any other folding.
 */
PlannerInfo *
fold_outside_exists(PlannerInfo *root)
{
	int number = list_length(root->glob->subroots);
	PlannerInfo *last = number > 0 ? llast(root->glob->subroots) : NULL;

	if (last == NULL || last->parse->targetList != NIL)
		return NULL;
	if (root->planner_cxt == NULL && root->parent_root == NULL &&
		root->parse->targetList == NIL)
		root = last->parent_root;
	if (root == NULL || last->parent_root != root ||
		holds_subplan((Node *) root->init_plans, &number) ||
		holds_subplan((Node *) root->append_rel_list, &number) ||
		query_tree_walker(root->parse, holds_subplan, &number,
						  QTW_IGNORE_RC_SUBQUERIES))
		return NULL;
	return root;
}

/*
 * A function in FROM is folded early, and again if it is or becomes lateral.
 * The first time, its level may be about to be merged into the next one out,
 * and the root's parent is then one level too far.
 */
bool
fold_may_be_of_from(const PlannerInfo *root, Node *value)
{
	ListCell *cell;

	foreach (cell, root->parse->rtable)
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_FUNCTION &&
			shares_var(value, lfirst_node(RangeTblEntry, cell)->functions))
			return true;
	return false;
}

static bool
holds_subplan(Node *node, void *number)
{
	if (node == NULL || IsA(node, Query))
		return false;
	return (IsA(node, SubPlan) &&
			((SubPlan *) node)->plan_id == *(int *) number) ||
		   expression_tree_walker(node, holds_subplan, number);
}

static bool
holds_var(Node *node, void *var)
{
	if (node == NULL || IsA(node, Query))
		return false;
	return equal(node, var) || expression_tree_walker(node, holds_var, var);
}

/* Does a Var or a subquery of the node also stand in these functions? */
static bool
shares_var(Node *node, void *functions)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, SubLink))
		return holds_var(functions, node);
	return expression_tree_walker(node, shares_var, functions);
}
