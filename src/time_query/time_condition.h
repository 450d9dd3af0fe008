/*
 * time_condition.h
 *		The condition on an id that equals a comparison of its time.
 */
#ifndef SNOWFLAKE_TIME_CONDITION_H
#define SNOWFLAKE_TIME_CONDITION_H

#include "nodes/pathnodes.h"

#include "pure/layout.h"

typedef struct TimeRewrite
{
	PlannerInfo *root;
	RelOptInfo *rel; /* whose ids to look for; NULL for any table's */
	Oid decoder;	 /* a function of ours, once something is rewritten */
	List *calls;	 /* the rewritten calls that are yet to get a check */
} TimeRewrite;

extern Node *time_condition_rewrite(TimeRewrite *rewrite, Node *condition);
extern FuncExpr *make_marker(Oid decoder, Expr *condition);
extern const Layout *layout_of_call(const Node *call);
extern Expr *compare_id(const FuncExpr *call, int16 strategy, Node *limit);
extern Node *id_constant(int64 id);

#endif
