/*
 * id_source.c
 *		Finds the layout of an id that is plainly a column.
 *
 * We follow one value down through joins, subqueries, CTEs and grouping.  It
 * has several sources in a union or a full join, and they must all agree.
 * Each output of a subquery is visited once, so the work is linear.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "catalog/column_layout.h"
#include "catalog/our_function.h"
#include "planner/id_source.h"

/* One level of the query, which gives its Vars their meaning. */
typedef struct Level
{
	Query *query; /* NULL if it is not to be had */
	struct Level *outer;
	bool is_outside; /* is it above the level that is being planned? */
} Level;

typedef struct Search
{
	PlannerInfo *root;
	List *visited; /* of TargetEntry */
	IdSource found;
} Search;

static Level *level_of(PlannerInfo *root, bool is_outside);
static bool follow(Search *search, Level *level, Node *value);
static bool follow_column(Search *search, Level *level, int number,
						  AttrNumber column);
static bool follow_output(Search *search, Level *outer, Node *subquery,
						  AttrNumber column);
static bool follow_branches(Search *search, Level *level, Node *branch,
							AttrNumber column);
static Level *go_up(Search *search, Level *level, Index count);

/*
 * "is_in_sublink": the id stands one level below the root's, in a query
 * unknown to us.
 */
IdSource
id_source(PlannerInfo *root, Node *id, bool is_in_sublink)
{
	Search search = {root};
	Level *level = level_of(root, false);
	bool is_plain =
		follow(&search, is_in_sublink ? &(Level){NULL, level} : level, id);

	search.found.is_known &= is_plain;
	return search.found;
}

static Level *
level_of(PlannerInfo *root, bool is_outside)
{
	Level *level = palloc0(sizeof(Level));

	if (root != NULL)
		*level = (Level){root->parse, level_of(root->parent_root, true)};
	level->is_outside = is_outside;
	return level;
}

/* Like the others, returns false if a source has no layout, or disagrees. */
static bool
follow(Search *search, Level *level, Node *value)
{
	Aggref *aggregate;
	WindowFunc *window;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if ((value = without_casts(value)) == NULL)
		return false;
	switch (nodeTag(value))
	{
		case T_Var:
			return follow_column(search,
								 go_up(search, level,
									   ((Var *) value)->varlevelsup),
								 ((Var *) value)->varno,
								 ((Var *) value)->varattno);
		case T_PlaceHolderVar:
			return follow(search, level,
						  (Node *) ((PlaceHolderVar *) value)->phexpr);
		case T_Aggref:
			aggregate = (Aggref *) value;
			return (aggregate->aggfnoid == F_MIN_INT8 ||
					aggregate->aggfnoid == F_MAX_INT8) &&
				   follow(search, level,
						  (Node *) linitial_node(TargetEntry, aggregate->args)
							  ->expr);
		case T_WindowFunc:
			window = (WindowFunc *) value;
			return (window->winfnoid == F_MIN_INT8 ||
					window->winfnoid == F_MAX_INT8) &&
				   follow(search, level, linitial(window->args));
		case T_SubLink:
			return ((SubLink *) value)->subLinkType == EXPR_SUBLINK &&
				   follow_output(search, level, ((SubLink *) value)->subselect,
								 1);
		case T_CoalesceExpr:
			foreach (cell, ((CoalesceExpr *) value)->args)
				if (!follow(search, level, lfirst(cell)))
					return false;
			return true;
		default:
			return false;
	}
}

/*
 * Other extensions keep data in the fields that an entry's kind does not use.
 */
static bool
follow_column(Search *search, Level *level, int number, AttrNumber column)
{
	RangeTblEntry *entry;
	ColumnLayout has;
	List *aliases;
	ListCell *cell;

	if (level->query == NULL || column <= 0 || number <= 0 ||
		number > list_length(level->query->rtable))
		return false;
	entry = rt_fetch(number, level->query->rtable);
	switch (entry->rtekind)
	{
		case RTE_RELATION:
		case RTE_NAMEDTUPLESTORE: /* a trigger's transition table */
			if (!column_layout(entry->relid,
							   get_attname(entry->relid, column, true),
							   search->root, &has) ||
				(search->found.is_known &&
				 !layout_equal(&search->found.layout, &has.layout)))
				return false;
			search->found.is_known = true;
			search->found.layout = has.layout;
			return true;
		case RTE_SUBQUERY:
			return follow_output(search, level, (Node *) entry->subquery,
								 column);
		case RTE_CTE:
			level = go_up(search, level, entry->ctelevelsup);
			foreach (cell, level->query ? level->query->cteList : NIL)
				if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename,
						   entry->ctename) == 0)
					return follow_output(search, level,
										 lfirst_node(CommonTableExpr, cell)
											 ->ctequery,
										 column);
			return false;
		case RTE_FUNCTION:
		case RTE_VALUES:
			return false;
		default:
			aliases = entry->rtekind == RTE_JOIN ? entry->joinaliasvars
												 : group_expressions(entry);
			return aliases != NIL && column <= list_length(aliases) &&
				   follow(search, level, list_nth(aliases, column - 1));
	}
}

static bool
follow_output(Search *search, Level *outer, Node *subquery, AttrNumber column)
{
	Query *query = (Query *) subquery;
	Level level = {query, outer};
	TargetEntry *output;

	if (query == NULL || !IsA(query, Query))
		return false;
	output = get_tle_by_resno(query->commandType == CMD_SELECT
								  ? query->targetList
								  : query->returningList,
							  column);
	if (output == NULL || list_member_ptr(search->visited, output))
		return output != NULL;
	search->visited = lappend(search->visited, output);
	return query->setOperations != NULL
			   ? follow_branches(search, &level, query->setOperations, column)
			   : follow(search, &level, (Node *) output->expr);
}

static bool
follow_branches(Search *search, Level *level, Node *branch, AttrNumber column)
{
	SetOperationStmt *operation = (SetOperationStmt *) branch;

	check_stack_depth();
	if (IsA(branch, RangeTblRef))
		return follow_column(search, level, ((RangeTblRef *) branch)->rtindex,
							 column);
	return follow_branches(search, level, operation->larg, column) &&
		   (operation->op == SETOP_EXCEPT ||
			follow_branches(search, level, operation->rarg, column));
}

static Level *
go_up(Search *search, Level *level, Index count)
{
	while (count-- > 0 && level->outer != NULL)
		level = level->outer;
	search->found.looked_outside |= level->is_outside;
	return level;
}
