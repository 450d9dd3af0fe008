/*
 * value_source.h
 *		Follows a value back through views, subqueries, CTEs and joins.
 */
#ifndef SNOWFLAKE_VALUE_SOURCE_H
#define SNOWFLAKE_VALUE_SOURCE_H

#include "nodes/pathnodes.h"

/*
 * One level of a query, which gives the Vars in its expressions their meaning.
 */
typedef struct Scope
{
	Query *query;
	PlannerInfo *root; /* NULL if the query is not the planner's own copy */
	struct Scope *outer;
	List *params; /* PlannerParamItems: what a finished level takes from
					 "outer" */
} Scope;

/* An expression that cannot be followed further, such as a table's column. */
typedef struct Source
{
	Node *expression;
	Oid table; /* if it is a column */
} Source;

extern Scope *scope_of(PlannerInfo *root);
extern Scope *scope_of_subquery(Scope *outer, const Var *var);
extern List *union_branch_values(PlannerInfo *root, const Var *var);
extern List *value_sources(Scope *scope, Node *value);

#endif
