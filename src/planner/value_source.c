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
#include "catalog/our_function.h"
#include "planner/value_source.h"

typedef struct Search
{
	List *sources;
	List *outputs; /* the TargetEntries passed, since a CTE can be reached
					  often */
} Search;

static void follow(Search *search, Scope *scope, Node *value);
static void follow_var(Search *search, Scope *scope, Var *var);
static void follow_cte(Search *search, Scope *scope, const char *name,
					   AttrNumber column);
static void follow_param(Search *search, Scope *scope, int number);
static void follow_subplan(Search *search, Scope *scope, const SubPlan *plan);
static void follow_output(Search *search, Scope *scope, AttrNumber column);
static void follow_branch(Search *search, Scope *scope, Node *branch,
						  AttrNumber column);
static void add_source(Search *search, Node *expression, Oid table);
static Scope *scope_within(Scope *outer, Query *query, PlannerInfo *root);
static Scope *scope_above(Scope *scope, Index levels);
static RelOptInfo *rel_if_built(PlannerInfo *root, Index number);

Scope *
scope_of(PlannerInfo *root)
{
	return root ? scope_within(scope_of(root->parent_root), root->parse, root)
				: NULL;
}

/* NULL unless the Var belongs to a subquery in FROM that has been planned. */
Scope *
scope_of_subquery(Scope *outer, const Var *var)
{
	RelOptInfo *rel = rel_if_built(outer->root, var->varno);
	Scope *scope;

	if (rel == NULL || rel->subroot == NULL)
		return NULL;
	scope = scope_within(outer, rel->subroot->parse, rel->subroot);
	scope->params = rel->subplan_params;
	return scope;
}

/*
 * If the Var belongs to a UNION ALL that was merged into this level, what it
 * stands for in each branch that the planner has not excluded.
 */
List *
union_branch_values(PlannerInfo *root, const Var *var)
{
	List *values = NIL;
	ListCell *cell;

	foreach (cell, root->append_rel_list)
	{
		AppendRelInfo *branch = lfirst(cell);
		RelOptInfo *rel = rel_if_built(root, branch->child_relid);

		if (branch->parent_relid == (Index) var->varno &&
			(rel == NULL || !IS_DUMMY_REL(rel)))
			values = var->varattno == 0
						 ? list_concat(values, branch->translated_vars)
						 : lappend(values, list_nth(branch->translated_vars,
													var->varattno - 1));
	}
	return values;
}

/* A list of Source.  A union or a COALESCE has several. */
List *
value_sources(Scope *scope, Node *value)
{
	Search search = {0};

	follow(&search, scope, value);
	return search.sources;
}

static void
follow(Search *search, Scope *scope, Node *value)
{
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	value = without_casts(value);
	if (value == NULL || scope == NULL)
		return;

	switch (nodeTag(value))
	{
		case T_List:
			foreach (cell, (List *) value)
				follow(search, scope, lfirst(cell));
			break;
		case T_Var:
			follow_var(search,
					   scope_above(scope, ((Var *) value)->varlevelsup),
					   (Var *) value);
			break;
		case T_PlaceHolderVar:
			follow(search, scope, (Node *) ((PlaceHolderVar *) value)->phexpr);
			break;
		case T_CoalesceExpr:
			follow(search, scope, (Node *) ((CoalesceExpr *) value)->args);
			break;
		case T_MinMaxExpr:
			follow(search, scope, (Node *) ((MinMaxExpr *) value)->args);
			break;
		case T_Aggref:
			if (((Aggref *) value)->aggfnoid == F_MIN_INT8 ||
				((Aggref *) value)->aggfnoid == F_MAX_INT8)
				follow(search, scope,
					   (Node *) linitial_node(TargetEntry,
											  ((Aggref *) value)->args)
						   ->expr);
			break;
		case T_SubLink:
			follow_output(search,
						  scope_within(scope,
									   (Query *) ((SubLink *) value)->subselect,
									   NULL),
						  1);
			break;
		case T_SubPlan:
			follow_subplan(search, scope, (SubPlan *) value);
			break;
		case T_Param:
			if (((Param *) value)->paramkind == PARAM_EXEC)
				follow_param(search, scope, ((Param *) value)->paramid);
			break;
		default:
			add_source(search, value, InvalidOid);
	}
}

/* The scope is the Var's own. */
static void
follow_var(Search *search, Scope *scope, Var *var)
{
	RangeTblEntry *entry;
	List *aliases = NIL;
	ListCell *cell;

	if (scope == NULL || IS_SPECIAL_VARNO(var->varno) || var->varattno <= 0)
		return;
	entry = rt_fetch(var->varno, scope->query->rtable);

	/* Other extensions keep their own data in the fields of other kinds. */
	if (entry->rtekind == RTE_JOIN)
		aliases = entry->joinaliasvars;
	else if (entry->rtekind != RTE_RELATION)
		aliases = group_expressions(entry);

	if (entry->rtekind == RTE_RELATION)
		add_source(search, (Node *) var, entry->relid);
	else if (entry->rtekind == RTE_SUBQUERY && entry->inh &&
			 scope->root != NULL)
		follow(search, scope, (Node *) union_branch_values(scope->root, var));
	else if (entry->rtekind == RTE_SUBQUERY && entry->subquery != NULL)
		follow_output(search, scope_within(scope, entry->subquery, NULL),
					  var->varattno);
	else if (entry->rtekind == RTE_CTE && !entry->self_reference)
		follow_cte(search, scope_above(scope, entry->ctelevelsup),
				   entry->ctename, var->varattno);
	else if (entry->rtekind == RTE_FUNCTION &&
			 list_length(entry->functions) == 1 && var->varattno == 1)
		follow(search, scope,
			   linitial_node(RangeTblFunction, entry->functions)->funcexpr);
	else if (aliases != NIL && var->varattno <= list_length(aliases))
		follow(search, scope, list_nth(aliases, var->varattno - 1));

	foreach (cell, entry->rtekind == RTE_VALUES ? entry->values_lists : NIL)
		follow(search, scope, list_nth(lfirst(cell), var->varattno - 1));
}

/* The scope is the one that defines the CTE. */
static void
follow_cte(Search *search, Scope *scope, const char *name, AttrNumber column)
{
	ListCell *cell;

	foreach (cell, scope ? scope->query->cteList : NIL)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, name) == 0)
			follow_output(search,
						  scope_within(scope, (Query *) cte->ctequery, NULL),
						  column);
	}
}

/* It holds an outer level's value, or the result of an uncorrelated subquery. */
static void
follow_param(Search *search, Scope *scope, int number)
{
	List *inner_params = NIL;
	ListCell *cell;

	for (; scope != NULL && scope->root != NULL; scope = scope->outer)
	{
		foreach (cell,
				 list_concat_copy(inner_params, scope->root->plan_params))
			if (lfirst_node(PlannerParamItem, cell)->paramId == number)
				follow(search, scope,
					   lfirst_node(PlannerParamItem, cell)->item);
		foreach (cell, scope->root->init_plans)
			if (list_member_int(lfirst_node(SubPlan, cell)->setParam, number))
				follow_subplan(search, scope, lfirst(cell));
		inner_params = scope->params;
	}
}

static void
follow_subplan(Search *search, Scope *scope, const SubPlan *plan)
{
	PlannerInfo *root;
	Scope *inner;
	ListCell *number;
	ListCell *value;

	if (plan->subLinkType != EXPR_SUBLINK || scope->root == NULL)
		return;
	root = list_nth(scope->root->glob->subroots, plan->plan_id - 1);
	inner = scope_within(scope, root->parse, root);
	forboth (number, plan->parParam, value, plan->args)
	{
		PlannerParamItem *param = makeNode(PlannerParamItem);

		param->paramId = lfirst_int(number);
		param->item = lfirst(value);
		inner->params = lappend(inner->params, param);
	}
	follow_output(search, inner, 1);
}

static void
follow_output(Search *search, Scope *scope, AttrNumber column)
{
	Query *query = scope->query;
	TargetEntry *output = get_tle_by_resno(query->commandType == CMD_SELECT
											   ? query->targetList
											   : query->returningList,
										   column);

	if (output == NULL || list_member_ptr(search->outputs, output))
		return;
	search->outputs = lappend(search->outputs, output);
	if (query->setOperations != NULL)
		follow_branch(search, scope, query->setOperations, column);
	else
		follow(search, scope, (Node *) output->expr);
}

static void
follow_branch(Search *search, Scope *scope, Node *branch, AttrNumber column)
{
	SetOperationStmt *operation = (SetOperationStmt *) branch;

	check_stack_depth();
	if (IsA(branch, RangeTblRef))
	{
		follow_var(search, scope,
				   &(Var){.varno = ((RangeTblRef *) branch)->rtindex,
						  .varattno = column});
		return;
	}
	follow_branch(search, scope, operation->larg, column);
	if (operation->op != SETOP_EXCEPT)
		follow_branch(search, scope, operation->rarg, column);
}

static void
add_source(Search *search, Node *expression, Oid table)
{
	Source *source = palloc(sizeof(Source));

	*source = (Source){expression, table};
	search->sources = lappend(search->sources, source);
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

static RelOptInfo *
rel_if_built(PlannerInfo *root, Index number)
{
	return root != NULL && number < (Index) root->simple_rel_array_size
			   ? root->simple_rel_array[number]
			   : NULL;
}
