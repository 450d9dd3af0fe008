/*
 * value_source.c
 *		Follows a value back through views, subqueries, CTEs and joins.
 *
 * The level that is being planned has had simple views and subqueries merged
 * into it, and its sublinks and outer references turned into Params.  The
 * subqueries and CTEs that remain are still as they were parsed.  So both
 * forms are understood here.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "common/compat.h"
#include "common/our_function.h"
#include "planner/value_source.h"

static List *sources_of_each(Scope *scope, List *values);
static List *sources_of_var(Scope *scope, Var *var);
static List *sources_of_cte(Scope *scope, RangeTblEntry *entry,
							AttrNumber column);
static List *sources_of_param(Scope *scope, int number);
static List *sources_of_subplan(Scope *scope, const SubPlan *plan);
static List *sources_of_output(Scope *scope, AttrNumber column);
static List *sources_of_branch(Scope *scope, Node *branch, AttrNumber column);
static Scope *scope_within(Scope *outer, Query *query, PlannerInfo *root);
static Scope *scope_above(Scope *scope, Index levels);
static List *one_source(Node *expression, Oid table);

Scope *
scope_of(PlannerInfo *root)
{
	return root ? scope_within(scope_of(root->parent_root), root->parse, root)
				: NULL;
}

/* A list of Source.  A union or a COALESCE has several. */
List *
value_sources(Scope *scope, Node *value)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	value = without_casts(value);
	if (value == NULL || scope == NULL)
		return NIL;

	switch (nodeTag(value))
	{
		case T_Var:
			return sources_of_var(scope_above(scope,
											  ((Var *) value)->varlevelsup),
								  (Var *) value);
		case T_PlaceHolderVar:
			return value_sources(scope,
								 (Node *) ((PlaceHolderVar *) value)->phexpr);
		case T_CoalesceExpr:
			return sources_of_each(scope, ((CoalesceExpr *) value)->args);
		case T_MinMaxExpr:
			return sources_of_each(scope, ((MinMaxExpr *) value)->args);
		case T_Aggref:
			if (((Aggref *) value)->aggfnoid != F_MIN_INT8 &&
				((Aggref *) value)->aggfnoid != F_MAX_INT8)
				return NIL;
			return value_sources(scope,
								 (Node *)
									 linitial_node(TargetEntry,
												   ((Aggref *) value)->args)
										 ->expr);
		case T_SubLink:
			return sources_of_output(scope_within(scope,
												  (Query *) ((SubLink *) value)
													  ->subselect,
												  NULL),
									 1);
		case T_SubPlan:
			return sources_of_subplan(scope, (SubPlan *) value);
		case T_Param:
			return ((Param *) value)->paramkind == PARAM_EXEC
					   ? sources_of_param(scope, ((Param *) value)->paramid)
					   : NIL;
		default:
			return one_source(value, InvalidOid);
	}
}

static List *
sources_of_each(Scope *scope, List *values)
{
	List *sources = NIL;
	ListCell *cell;

	foreach (cell, values)
		sources = list_concat(sources, value_sources(scope, lfirst(cell)));
	return sources;
}

/* The scope is the Var's own. */
static List *
sources_of_var(Scope *scope, Var *var)
{
	RangeTblEntry *entry;
	List *aliases;

	if (scope == NULL || IS_SPECIAL_VARNO(var->varno) || var->varattno <= 0)
		return NIL;
	entry = rt_fetch(var->varno, scope->query->rtable);
	if (entry->rtekind == RTE_RELATION)
		return one_source((Node *) var, entry->relid);
	if (entry->rtekind == RTE_SUBQUERY && entry->subquery != NULL)
		return sources_of_output(scope_within(scope, entry->subquery, NULL),
								 var->varattno);
	if (entry->rtekind == RTE_FUNCTION && var->varattno == 1 &&
		list_length(entry->functions) == 1)
		return value_sources(scope,
							 linitial_node(RangeTblFunction, entry->functions)
								 ->funcexpr);
	if (entry->rtekind == RTE_CTE && !entry->self_reference)
		return sources_of_cte(scope_above(scope, entry->ctelevelsup), entry,
							  var->varattno);

	aliases = entry->rtekind == RTE_JOIN ? entry->joinaliasvars
										 : group_expressions(entry);
	if (var->varattno > list_length(aliases))
		return NIL;
	return value_sources(scope, list_nth(aliases, var->varattno - 1));
}

/* The scope is the one that defines the CTE. */
static List *
sources_of_cte(Scope *scope, RangeTblEntry *entry, AttrNumber column)
{
	ListCell *cell;

	foreach (cell, scope ? scope->query->cteList : NIL)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, entry->ctename) == 0)
			return sources_of_output(scope_within(scope,
												  (Query *) cte->ctequery,
												  NULL),
									 column);
	}
	return NIL;
}

/* It holds an outer level's value, or the result of an uncorrelated subquery. */
static List *
sources_of_param(Scope *scope, int number)
{
	ListCell *cell;

	for (; scope != NULL; scope = scope->outer)
	{
		if (scope->root == NULL)
			continue;
		foreach (cell, scope->root->plan_params)
			if (lfirst_node(PlannerParamItem, cell)->paramId == number)
				return value_sources(scope,
									 lfirst_node(PlannerParamItem, cell)->item);
		foreach (cell, scope->root->init_plans)
			if (list_member_int(lfirst_node(SubPlan, cell)->setParam, number))
				return sources_of_subplan(scope, lfirst(cell));
	}
	return NIL;
}

static List *
sources_of_subplan(Scope *scope, const SubPlan *plan)
{
	PlannerInfo *root;

	if (plan->subLinkType != EXPR_SUBLINK || scope->root == NULL)
		return NIL;
	root = list_nth(scope->root->glob->subroots, plan->plan_id - 1);
	return sources_of_output(scope_within(scope, root->parse, root), 1);
}

static List *
sources_of_output(Scope *scope, AttrNumber column)
{
	Query *query = scope->query;
	TargetEntry *output;

	if (query->setOperations != NULL)
		return sources_of_branch(scope, query->setOperations, column);
	output = get_tle_by_resno(query->commandType == CMD_SELECT
								  ? query->targetList
								  : query->returningList,
							  column);
	return output ? value_sources(scope, (Node *) output->expr) : NIL;
}

static List *
sources_of_branch(Scope *scope, Node *branch, AttrNumber column)
{
	SetOperationStmt *operation = (SetOperationStmt *) branch;

	check_stack_depth();
	if (IsA(branch, RangeTblRef))
		return sources_of_var(scope,
							  &(Var){.varno =
										 ((RangeTblRef *) branch)->rtindex,
									 .varattno = column});
	return list_concat(sources_of_branch(scope, operation->larg, column),
					   operation->op == SETOP_EXCEPT
						   ? NIL
						   : sources_of_branch(scope, operation->rarg,
											   column));
}

static Scope *
scope_within(Scope *outer, Query *query, PlannerInfo *root)
{
	Scope *scope = palloc(sizeof(Scope));

	*scope = (Scope){query, root, outer};
	return scope;
}

static Scope *
scope_above(Scope *scope, Index levels)
{
	while (scope != NULL && levels-- > 0)
		scope = scope->outer;
	return scope;
}

static List *
one_source(Node *expression, Oid table)
{
	Source *source = palloc(sizeof(Source));

	*source = (Source){expression, table};
	return list_make1(source);
}
