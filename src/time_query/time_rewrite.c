/*
 * time_rewrite.c
 *		Where the planner lets us turn conditions on time into ones on the id.
 *
 * We work in the relation hook (see compat.h).  By then views and subqueries
 * have been pulled up, or have had their conditions pushed down, and constants
 * are folded.  The conditions are still plain expressions in the join tree, so
 * the planner goes on to judge ours as it would the user's own: their security
 * level, whether they leak, their estimates, indexes and pruning.
 *
 * A partition, a child table or a branch of UNION ALL has no conditions of its
 * own.  The planner translates its parent's, and folds their constants.  So a
 * condition whose best form depends on the child is wrapped in a "marker", a
 * function that returns its argument, and our support function replaces it.
 *
 * snowflake_time_condition() wraps a comparison that has a range of ids beside
 * it.  It folds to that comparison or to true, or stays as it is.
 * snowflake_internal_for_branch() wraps a union's condition, and folds to that
 * condition as rewritten and guarded for the branch.  That can hold only the
 * first marker.
 *
 * The server may fold our result again, any number of times.  That ends
 * because no marker folds to anything that holds a marker of its own kind.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"

#include "catalog/our_function.h"
#include "planner/guard_places.h"
#include "time_query/time_condition.h"
#include "time_query/time_rewrite.h"

PG_FUNCTION_INFO_V1(snowflake_time_condition);
PG_FUNCTION_INFO_V1(snowflake_internal_for_branch);

bool enable_time_rewrite = true;

static void rewrite_join_tree(TimeRewrite *rewrite, Node *node);
static void rewrite_list(TimeRewrite *rewrite, Node **conditions);
static void mark_union_conditions(TimeRewrite *rewrite, AppendRelInfo *branch);

/* A marker runs only beside an approximate range, or in a join's condition. */
Datum
snowflake_time_condition(PG_FUNCTION_ARGS)
{
	PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

Datum
snowflake_internal_for_branch(PG_FUNCTION_ARGS)
{
	PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

/* The table has just entered the query. */
void
time_rewrite_conditions(PlannerInfo *root, RelOptInfo *rel)
{
	TimeRewrite rewrite = {root, rel};
	ListCell *cell;

	/*
	 * A partition or child table inherits its parent's rewritten conditions.
	 */
	if (rel->reloptkind != RELOPT_BASEREL &&
		!OidIsValid(root->append_rel_array[rel->relid]->parent_reloid))
		mark_union_conditions(&rewrite, root->append_rel_array[rel->relid]);
	if (!enable_time_rewrite)
		return;
	if (rel->reloptkind == RELOPT_BASEREL)
		rewrite_join_tree(&rewrite, (Node *) root->parse->jointree);
	foreach (cell, root->simple_rte_array[rel->relid]->securityQuals)
		rewrite_list(&rewrite, (Node **) &lfirst(cell));
}

/* What folding puts in place of a marker; NULL leaves the marker. */
Node *
time_rewrite_for_child(PlannerInfo *root, FuncExpr *marker)
{
	Node *condition = linitial(marker->args);
	Expr *guard;

	/* A marker that a user wrote is folded before any table is seen. */
	if (root == NULL || root->simple_rte_array == NULL)
		return condition;
	if (is_call_of((Node *) marker, "snowflake_time_condition"))
		return time_condition_for_child(root, (OpExpr *) condition);

	guard = guard_for_branch(root, (Expr *) condition);
	if (enable_time_rewrite)
		condition = time_condition_rewrite(&(TimeRewrite){root}, condition);
	if (guard == NULL)
		return condition;
	return (Node *)
		make_andclause(lappend(list_copy(make_ands_implicit((Expr *)
																condition)),
							   guard));
}

static void
rewrite_join_tree(TimeRewrite *rewrite, Node *node)
{
	ListCell *cell;

	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			rewrite_join_tree(rewrite, lfirst(cell));
		rewrite_list(rewrite, &((FromExpr *) node)->quals);
	}
	else if (IsA(node, JoinExpr))
	{
		rewrite_join_tree(rewrite, ((JoinExpr *) node)->larg);
		rewrite_join_tree(rewrite, ((JoinExpr *) node)->rarg);
		rewrite_list(rewrite, &((JoinExpr *) node)->quals);
	}
}

/* The conditions are a list with AND implied. */
static void
rewrite_list(TimeRewrite *rewrite, Node **conditions)
{
	List *result = NIL;
	ListCell *cell;

	foreach (cell, (List *) *conditions)
	{
		Node *after = time_condition_rewrite(rewrite, lfirst(cell));

		result = after == lfirst(cell)
					 ? lappend(result, after)
					 : list_concat(result, make_ands_implicit((Expr *) after));
	}
	*conditions = (Node *) result;
}

/*
 * Marks those of the union's conditions that this branch would rewrite or
 * guard.
 */
static void
mark_union_conditions(TimeRewrite *rewrite, AppendRelInfo *branch)
{
	PlannerInfo *root = rewrite->root;
	RelOptInfo *parent = find_base_rel(root, (int) branch->parent_relid);
	ListCell *cell;

	foreach (cell, parent->baserestrictinfo)
	{
		RestrictInfo *plain = lfirst(cell);
		RestrictInfo *marked;
		Node *translated =
			adjust_appendrel_attrs(root, (Node *) plain->clause, 1, &branch);
		Expr *guard;

		if (is_call_of(translated, "snowflake_internal_for_branch"))
			continue;
		guard = guard_for_branch(root, (Expr *) translated);
		if (guard != NULL)
			rewrite->decoder = ((FuncExpr *) guard)->funcid;
		else if (!enable_time_rewrite ||
				 time_condition_rewrite(rewrite, translated) == translated)
			continue;

		/* This marker is never executed, so it needs no privilege. */
		marked =
			make_simple_restrictinfo(root,
									 (Expr *)
										 call_beside(rewrite->decoder,
													 "snowflake_internal_for_branch",
													 list_make1(plain->clause)));
		marked->is_pushed_down = plain->is_pushed_down;
		marked->security_level = plain->security_level;
		lfirst(cell) = marked;
	}
}
