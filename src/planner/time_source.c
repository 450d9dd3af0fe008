/*
 * time_source.c
 *		Finds the values in a condition that are the time of a column's id.
 *
 * Such a value is a call of a decoder, or min() or max() of one, or what a
 * subquery, CTE or function in FROM gives for one.  We look only into
 * subqueries that have been planned, since their calls then have their
 * layouts.  The exception is a query that citus_query.c has written them into,
 * of which no level is planned yet.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "catalog/our_function.h"
#include "planner/left_out.h"
#include "planner/time_source.h"

static bool is_unplanned(const PlannerInfo *root);
static bool is_same_at_all_levels(const Node *layout);
static FuncExpr *direct_call(Node *node);
static bool has_id_and_layout(const FuncExpr *call);
static bool is_column(Node *node);
static FuncExpr *call_behind(PlannerInfo *root, Node *node, List **visited);
static FuncExpr *call_behind_var(PlannerInfo *root, const Var *var,
								 List **visited);
static FuncExpr *call_in_output(PlannerInfo *root, AttrNumber column,
								List **visited);

bool
time_source(PlannerInfo *root, Node *node, TimeSource *source)
{
	FuncExpr *direct = direct_call(node);
	FuncExpr *call = direct ? direct : call_behind(root, node, &(List *){NIL});

	if (call == NULL ||
		(direct == NULL && !is_same_at_all_levels(lsecond(call->args))))
		return false;
	*source = (TimeSource){node, direct ? linitial(call->args) : NULL,
						   lsecond(call->args), call->funcid};
	return true;
}

/* Stands for a level of a query that the planner has yet to see. */
PlannerInfo *
unplanned_root(Query *query, PlannerInfo *parent)
{
	PlannerInfo *root = makeNode(PlannerInfo);

	root->parse = query;
	root->parent_root = parent;
	root->glob = parent->glob;
	return root;
}

static bool
is_unplanned(const PlannerInfo *root)
{
	return root->planner_cxt == NULL;
}

static bool
is_same_at_all_levels(const Node *layout)
{
	return IsA(layout, Const) || is_call_of(layout, UNDECIDED) ||
		   (IsA(layout, Param) &&
			((const Param *) layout)->paramkind == PARAM_EXTERN);
}

/* The decoder's call, if the node is the time of a column. */
static FuncExpr *
direct_call(Node *node)
{
	FieldSelect *field = (FieldSelect *) node;
	bool is_field = IsA(node, FieldSelect) && field->fieldnum == 1;
	FuncExpr *call = (FuncExpr *) (is_field ? (Node *) field->arg : node);

	return is_call_of((Node *) call,
					  is_field ? "snowflake_decode" : "snowflake_timestamp") &&
				   has_id_and_layout(call)
			   ? call
			   : NULL;
}

static bool
has_id_and_layout(const FuncExpr *call)
{
	return list_length(call->args) == 2 && is_column(linitial(call->args));
}

/* We evaluate the id ahead of any CASE around it, so that must not fail. */
static bool
is_column(Node *node)
{
	FuncExpr *cast = (FuncExpr *) node;
	ListCell *cell;

	if (IsA(node, RelabelType))
		return is_column((Node *) ((RelabelType *) node)->arg);
	if (IsA(node, FuncExpr))
		return (cast->funcid == F_INT8_INT4 || cast->funcid == F_INT8_INT2) &&
			   is_column(linitial(cast->args));
	if (IsA(node, CoalesceExpr))
	{
		foreach (cell, ((CoalesceExpr *) node)->args)
			if (!is_column(lfirst(cell)) && !IsA(lfirst(cell), Const))
				return false;
		return true;
	}
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, Aggref) ||
		   IsA(node, WindowFunc) || IsA(node, SubPlan) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC);
}

static FuncExpr *
call_behind(PlannerInfo *root, Node *node, List **visited)
{
	Aggref *aggregate = (Aggref *) node;
	SubPlan *plan = (SubPlan *) node;

	check_stack_depth();
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return ((Var *) node)->vartype == TIMESTAMPTZOID
				   ? call_behind_var(root, (Var *) node, visited)
				   : NULL;
	if (IsA(node, PlaceHolderVar))
		return call_behind(root, (Node *) ((PlaceHolderVar *) node)->phexpr,
						   visited);
	if (IsA(node, Aggref) && (aggregate->aggfnoid == F_MIN_TIMESTAMPTZ ||
							  aggregate->aggfnoid == F_MAX_TIMESTAMPTZ))
		return call_behind(root,
						   (Node *) linitial_node(TargetEntry, aggregate->args)
							   ->expr,
						   visited);
	if (IsA(node, SubPlan) && plan->subLinkType == EXPR_SUBLINK)
		return call_in_output(list_nth(root->glob->subroots,
									   plan->plan_id - 1),
							  1, visited);
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXPR_SUBLINK)
		return call_in_output(unplanned_root((Query *) ((SubLink *) node)
												 ->subselect,
											 root),
							  1, visited);
	return direct_call(node);
}

static FuncExpr *
call_behind_var(PlannerInfo *root, const Var *var, List **visited)
{
	Index levels = var->varlevelsup;
	RangeTblEntry *entry;
	FuncExpr *call = NULL;
	ListCell *cell;

	/* The planner has not yet made parameters of the outer levels' columns. */
	for (; levels > 0 && is_unplanned(root) && root->parent_root; levels--)
		root = root->parent_root;
	if (levels != 0 || var->varno <= 0 ||
		var->varno > list_length(root->parse->rtable) || var->varattno <= 0)
		return NULL;
	entry = rt_fetch(var->varno, root->parse->rtable);

	if (entry->rtekind == RTE_FUNCTION && var->varattno == 1)
	{
		call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)
				   ->funcexpr;
		return (is_call_of((Node *) call, "snowflake_decode") ||
				is_call_of((Node *) call, "snowflake_timestamp")) &&
					   has_id_and_layout(call)
				   ? call
				   : NULL;
	}
	if (entry->rtekind == RTE_CTE && !entry->self_reference)
		return call_in_output(root_of_cte(root, entry), var->varattno,
							  visited);
	if (entry->rtekind != RTE_SUBQUERY)
		return NULL;
	if (is_unplanned(root))
		return call_in_output(unplanned_root(entry->subquery, root),
							  var->varattno, visited);
	if (!entry->inh)
		return var->varno < root->simple_rel_array_size &&
					   root->simple_rel_array[var->varno] != NULL
				   ? call_in_output(root->simple_rel_array[var->varno]->subroot,
									var->varattno, visited)
				   : NULL;

	/*
	 * The first branch of a UNION ALL that computes the time stands for all.
	 */
	foreach (cell, root->append_rel_list)
		if (call == NULL && lfirst_node(AppendRelInfo, cell)->parent_relid ==
								(Index) var->varno)
			call = call_behind(root,
							   list_nth(lfirst_node(AppendRelInfo, cell)
											->translated_vars,
										var->varattno - 1),
							   visited);
	return call;
}

static FuncExpr *
call_in_output(PlannerInfo *root, AttrNumber column, List **visited)
{
	Query *query = root ? root->parse : NULL;
	TargetEntry *output =
		query ? get_tle_by_resno(query->commandType == CMD_SELECT
									 ? query->targetList
									 : query->returningList,
								 column)
			  : NULL;
	FuncExpr *call;
	ListCell *cell;

	if (output == NULL || list_member_ptr(*visited, output))
		return NULL;
	*visited = lappend(*visited, output);
	call = call_behind(root, (Node *) output->expr, visited);

	/* The outputs of a set operation name only its first branch. */
	if (query->setOperations == NULL || !is_unplanned(root) ||
		exprType((Node *) output->expr) != TIMESTAMPTZOID)
		return call;
	foreach (cell, query->rtable)
	{
		RangeTblEntry *branch = lfirst(cell);

		if (call == NULL && branch->rtekind == RTE_SUBQUERY)
			call = call_in_output(unplanned_root(branch->subquery, root),
								  column, visited);
	}
	return call;
}

/* NULL if the CTE is not planned yet. */
PlannerInfo *
root_of_cte(PlannerInfo *root, const RangeTblEntry *entry)
{
	PlannerGlobal *all = root->glob;
	ListCell *cte;
	ListCell *number;

	for (Index i = 0; i < entry->ctelevelsup && root != NULL; i++)
		root = root->parent_root;
	if (root != NULL && is_unplanned(root))
		foreach (cte, root->parse->cteList)
			if (strcmp(lfirst_node(CommonTableExpr, cte)->ctename,
					   entry->ctename) == 0)
				return unplanned_root((Query *) lfirst_node(CommonTableExpr,
															cte)
										  ->ctequery,
									  root);
	if (root != NULL)
		forboth (cte, root->parse->cteList, number, root->cte_plan_ids)
			if (strcmp(lfirst_node(CommonTableExpr, cte)->ctename,
					   entry->ctename) == 0 &&
				lfirst_int(number) > 0)
				return list_nth(all->subroots, lfirst_int(number) - 1);
	return NULL;
}
