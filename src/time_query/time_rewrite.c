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
 * A partition or child table inherits its parent's rewritten conditions.  A
 * branch of UNION ALL inherits the union's, in which the time may be a mere
 * column.  The planner translates those for the branch, and folds them.  So we
 * wrap such a condition in a "marker", a function that returns its argument,
 * and our support function replaces that by the condition as rewritten.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "catalog/our_function.h"
#include "time_query/table_expressions.h"
#include "time_query/time_condition.h"
#include "time_query/time_rewrite.h"
#include "time_query/timeless.h"

/*
 * A union's marker has this input collation.  The parser gives none to a call
 * whose only argument is boolean, so a user's call is never taken for one.
 */
#define FOR_BRANCH C_COLLATION_OID

/* A longer list is left alone, since a scan tests each alternative in turn. */
#define MAX_ALTERNATIVES 100

PG_FUNCTION_INFO_V1(snowflake_time_condition);

static void rewrite_join_tree(TimeRewrite *rewrite, Node *node, List **top);
static void rewrite_list(TimeRewrite *rewrite, Node **conditions, List **top);
static Node *rewrite_with_checks(TimeRewrite *rewrite, Node *condition);
static Node *rewrite_tree(TimeRewrite *rewrite, Node *condition);
static Node *rewrite_any(TimeRewrite *rewrite, ScalarArrayOpExpr *any);
static void mark_union_conditions(TimeRewrite *rewrite, AppendRelInfo *branch);

/* A marker runs only beside a rough range; see time_condition.c. */
Datum
snowflake_time_condition(PG_FUNCTION_ARGS)
{
	PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

/* The table has just entered the query. */
void
time_rewrite_conditions(PlannerInfo *root, RelOptInfo *rel)
{
	TimeRewrite rewrite = {root, rel};
	FromExpr *tree = root->parse->jointree;
	List *top = NIL;
	ListCell *cell;

	if (rel->reloptkind == RELOPT_BASEREL)
	{
		rewrite_join_tree(&rewrite, (Node *) tree, &top);
		tree->quals =
			(Node *) list_concat((List *) tree->quals,
								 timeless_checks(rewrite.calls, top));
	}
	else if (!OidIsValid(root->append_rel_array[rel->relid]->parent_reloid))
		mark_union_conditions(&rewrite, root->append_rel_array[rel->relid]);
	foreach (cell, root->simple_rte_array[rel->relid]->securityQuals)
		rewrite_list(&rewrite, (Node **) &lfirst(cell), NULL);
}

/* What folding puts in place of a marker.  NULL leaves the marker. */
Node *
time_rewrite_for_branch(PlannerInfo *root, FuncExpr *marker)
{
	if (root == NULL || marker->inputcollid != FOR_BRANCH)
		return NULL;
	return rewrite_with_checks(&(TimeRewrite){root}, linitial(marker->args));
}

/*
 * The conditions that every row of the result must meet are added to *top, and
 * share their checks.  "top" is NULL on a side of a join that need not match.
 */
static void
rewrite_join_tree(TimeRewrite *rewrite, Node *node, List **top)
{
	JoinExpr *join = (JoinExpr *) node;
	ListCell *cell;

	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			rewrite_join_tree(rewrite, lfirst(cell), top);
		rewrite_list(rewrite, &((FromExpr *) node)->quals, top);
	}
	else if (IsA(node, JoinExpr))
	{
		/* The planner has turned each RIGHT JOIN into a LEFT JOIN. */
		rewrite_join_tree(rewrite, join->larg,
						  join->jointype == JOIN_FULL ? NULL : top);
		top = join->jointype == JOIN_INNER ? top : NULL;
		rewrite_join_tree(rewrite, join->rarg, top);
		rewrite_list(rewrite, &join->quals, top);
	}
}

/* The conditions are a list with AND implied. */
static void
rewrite_list(TimeRewrite *rewrite, Node **conditions, List **top)
{
	Node *before = (Node *) make_ands_explicit((List *) *conditions);
	Node *after = top != NULL ? rewrite_tree(rewrite, before)
							  : rewrite_with_checks(rewrite, before);

	if (after != before)
		*conditions = (Node *) make_ands_implicit((Expr *) after);
	if (top != NULL)
		*top = list_concat(*top, (List *) *conditions);
}

/* As rewrite_tree(), for a condition that must hold its own checks. */
static Node *
rewrite_with_checks(TimeRewrite *rewrite, Node *condition)
{
	List *outer_calls = rewrite->calls;

	rewrite->calls = NIL;
	condition = rewrite_tree(rewrite, condition);
	if (rewrite->calls != NIL)
	{
		List *parts = make_ands_implicit((Expr *) condition);

		parts = list_concat(parts, timeless_checks(rewrite->calls, parts));
		condition = (Node *) make_ands_explicit(parts);
	}
	rewrite->calls = outer_calls;
	return condition;
}

/*
 * Returns a new condition, or the same pointer if there is nothing to do.
 * Folding has pushed every NOT into its comparison, so AND and OR are all.
 */
static Node *
rewrite_tree(TimeRewrite *rewrite, Node *condition)
{
	BoolExpr *tree = (BoolExpr *) condition;
	bool is_and = is_andclause(condition);
	List *arguments = NIL;
	bool changed = false;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(condition, ScalarArrayOpExpr))
		return rewrite_any(rewrite, (ScalarArrayOpExpr *) condition);
	if (!is_and && !is_orclause(condition))
		return time_condition_rewrite(rewrite, condition);

	foreach (cell, tree->args)
	{
		Node *argument = is_and ? rewrite_tree(rewrite, lfirst(cell))
								: rewrite_with_checks(rewrite, lfirst(cell));

		changed |= argument != lfirst(cell);
		/* The planner expects no AND or OR directly within another. */
		if (is_and ? is_andclause(argument) : is_orclause(argument))
			arguments = list_concat(arguments, ((BoolExpr *) argument)->args);
		else
			arguments = lappend(arguments, argument);
	}
	return changed ? (Node *) makeBoolExpr(tree->boolop, arguments, -1)
				   : condition;
}

/* Rewrites "time IN (a, b)" as it would "time = a OR time = b". */
static Node *
rewrite_any(TimeRewrite *rewrite, ScalarArrayOpExpr *any)
{
	Const *array = lsecond(any->args);
	List *arms = NIL;
	ArrayIterator items;
	Const *item;
	Node *before;
	Node *after;

	if (!any->useOr || !IsA(array, Const) || array->constisnull ||
		!calls_decoder(linitial(any->args), NULL))
		return (Node *) any;
	item =
		makeNullConst(get_base_element_type(array->consttype), -1, InvalidOid);
	items =
		array_create_iterator(DatumGetArrayTypeP(array->constvalue), 0, NULL);
	while (array_iterate(items, &item->constvalue, &item->constisnull))
	{
		if (list_length(arms) == MAX_ALTERNATIVES)
			return (Node *) any;
		arms = lappend(arms, make_opclause(any->opno, BOOLOID, false,
										   copyObject(linitial(any->args)),
										   (Expr *) copyObject(item),
										   InvalidOid, any->inputcollid));
	}
	if (arms == NIL)
		return (Node *) any;
	before =
		list_length(arms) > 1 ? (Node *) make_orclause(arms) : linitial(arms);
	after = rewrite_tree(rewrite, before);
	return after == before ? (Node *) any : after;
}

/* Marks those of the union's conditions that this branch would rewrite. */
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
		FuncExpr *marker;
		Node *translated;

		if (is_call_of((Node *) plain->clause, "snowflake_time_condition"))
			continue;
		translated =
			adjust_appendrel_attrs(root, (Node *) plain->clause, 1, &branch);
		if (rewrite_tree(rewrite, translated) == translated)
			continue;

		/* This marker is never executed, so it needs no privilege. */
		marker = make_marker(rewrite->decoder, plain->clause);
		if (marker == NULL)
			return;
		marker->inputcollid = FOR_BRANCH;
		marked = make_simple_restrictinfo(root, (Expr *) marker);
		marked->is_pushed_down = plain->is_pushed_down;
		marked->security_level = plain->security_level;
		lfirst(cell) = marked;
	}
}
