/*
 * time_rewrite.c
 *		Where the planner lets us turn conditions on time into ones on the id.
 *
 * We work in the relation hook (see compat.h).  By then views and subqueries
 *have been pulled up, or have had their conditions pushed down, and constants
 *are folded.  The conditions are still plain expressions in the join tree, so
 * the planner goes on to judge ours as it would the user's own: their security
 * level, whether they leak, their estimates, indexes and pruning.
 *
 * Constant folding shows every call of snowflake_timestamp() to its support
 * function first.  That loads this library if need be, and lets the hook pass
 * over statements that have no such call.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/appendinfo.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "utils/guc.h"

#include "common/compat.h"
#include "common/function_beside.h"
#include "planner/time_condition.h"
#include "planner/time_rewrite.h"

PG_FUNCTION_INFO_V1(snowflake_time_support);
PG_FUNCTION_INFO_V1(snowflake_time_condition);

static bool enabled = true;
static RelationHook previous_hook;

/* snowflake_timestamp(), and the start of the last statement to call it. */
static Oid decoder = InvalidOid;
static TimestampTz decoder_seen_at;

static void notice_relation(RELATION_HOOK_PARAMETERS);
static void rewrite_join_tree(const TimeRewrite *rewrite, Node *node);
static void rewrite_list(const TimeRewrite *rewrite, Node **conditions);
static void mark_union_conditions(const TimeRewrite *rewrite,
								  AppendRelInfo *branch);

void
time_rewrite_init(void)
{
	DefineCustomBoolVariable("snowflake.enable_time_rewrite",
							 "Lets the planner turn conditions on an id's time into conditions on the id.",
							 NULL, &enabled, true, PGC_USERSET, GUC_EXPLAIN,
							 NULL, NULL, NULL);
	previous_hook = relation_hook;
	relation_hook = notice_relation;
}

/* Supports both snowflake_timestamp() and snowflake_time_condition(). */
Datum
snowflake_time_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);
	TimeRewrite rewrite = {.decoder = decoder};
	Node *condition;

	if (!IsA(request, SupportRequestSimplify) || !enabled)
		PG_RETURN_POINTER(NULL);
	if (request->fcall->funcresulttype == TIMESTAMPTZOID)
	{
		decoder = request->fcall->funcid;
		decoder_seen_at = GetCurrentStatementStartTimestamp();
		PG_RETURN_POINTER(NULL);
	}

	/* A marker that a user wrote is folded before any table is seen. */
	condition = linitial(request->fcall->args);
	rewrite.root = request->root;
	if (rewrite.root == NULL || rewrite.root->simple_rte_array == NULL)
		PG_RETURN_POINTER(condition);
	PG_RETURN_POINTER(time_condition_rewrite(&rewrite, condition));
}

/* A marker for the planner: see mark_union_conditions(). */
Datum
snowflake_time_condition(PG_FUNCTION_ARGS)
{
	PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

static void
notice_relation(RELATION_HOOK_PARAMETERS)
{
	TimeRewrite rewrite = {root, decoder, rel};
	ListCell *cell;

	if (previous_hook)
		previous_hook(RELATION_HOOK_ARGUMENTS);
	if (decoder_seen_at != GetCurrentStatementStartTimestamp() ||
		!OidIsValid(decoder) || !enabled || rel->rtekind != RTE_RELATION)
		return;

	/* CREATE INDEX and CLUSTER consult the planner without a query. */
	if (root->parse->jointree == NULL)
		return;

	/* A partition or child table inherits its parent's rewritten conditions. */
	if (rel->reloptkind == RELOPT_BASEREL)
		rewrite_join_tree(&rewrite, (Node *) root->parse->jointree);
	else if (!OidIsValid(root->append_rel_array[rel->relid]->parent_reloid))
		mark_union_conditions(&rewrite, root->append_rel_array[rel->relid]);

	foreach (cell, root->simple_rte_array[rel->relid]->securityQuals)
		rewrite_list(&rewrite, (Node **) &lfirst(cell));
}

static void
rewrite_join_tree(const TimeRewrite *rewrite, Node *node)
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
rewrite_list(const TimeRewrite *rewrite, Node **conditions)
{
	Node *before = (Node *) make_ands_explicit((List *) *conditions);
	Node *after = time_condition_rewrite(rewrite, before);

	if (after != before)
		*conditions = (Node *) make_ands_implicit((Expr *) after);
}

/*
 * A branch of UNION ALL has no conditions yet.  The planner is about to
 * translate the union's, fold their constants, and give them to the branch.
 * So wrap those that concern us in snowflake_time_condition(), which folding
 * replaces with the form that suits each branch.
 */
static void
mark_union_conditions(const TimeRewrite *rewrite, AppendRelInfo *branch)
{
	PlannerInfo *root = rewrite->root;
	RelOptInfo *parent = find_base_rel(root, (int) branch->parent_relid);
	Oid type = BOOLOID;
	Oid marker = function_beside(rewrite->decoder, "snowflake_time_condition",
								 &type, 1);
	ListCell *cell;

	foreach (cell, parent->baserestrictinfo)
	{
		RestrictInfo *plain = lfirst(cell);
		RestrictInfo *marked;
		Node *translated =
			adjust_appendrel_attrs(root, (Node *) plain->clause, 1, &branch);
		FuncExpr *call;

		if (time_condition_rewrite(rewrite, translated) == translated)
			continue;
		call = makeFuncExpr(marker, BOOLOID, list_make1(plain->clause),
							InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
		marked = make_simple_restrictinfo(root, (Expr *) call);
		marked->is_pushed_down = plain->is_pushed_down;
		marked->security_level = plain->security_level;
		lfirst(cell) = marked;
	}
}
