/*
 * time_condition.h
 *		The condition on an id that equals a comparison of its time.
 */
#ifndef SNOWFLAKE_TIME_CONDITION_H
#define SNOWFLAKE_TIME_CONDITION_H

#include "catalog/pg_collation.h"
#include "nodes/pathnodes.h"

#include "pure/layout.h"

/*
 * The kinds of marker; see time_rewrite.c.  The kind is kept as the call's
 * input collation.  The parser gives none to a call whose only argument is
 * boolean, so a call that a user wrote is never taken for a marker.
 */
#define FOR_TABLE C_COLLATION_OID
#define FOR_BRANCH DEFAULT_COLLATION_OID

typedef struct TimeRewrite
{
	PlannerInfo *root;
	RelOptInfo *rel; /* whose ids to look for; NULL for any table's */
	Oid decoder;	 /* a function of ours, once something is rewritten */
	List *calls;	 /* the rewritten calls that are yet to get a check */
} TimeRewrite;

extern Node *time_condition_rewrite(TimeRewrite *rewrite, Node *condition);
extern Node *time_condition_for_child(PlannerInfo *root, Node *condition);
extern FuncExpr *make_marker(Oid decoder, Oid kind, Expr *condition);
extern const Layout *layout_of_call(const Node *call);
extern Expr *compare_id(const FuncExpr *call, int16 strategy, Node *limit);
extern Node *id_constant(int64 id);

#endif
