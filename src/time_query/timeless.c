/*
 * timeless.c
 *		The check that keeps a range of ids from taking in one without a time.
 *
 * The decoder raises an error for such an id, but a range of ids never calls
 * it.  So beside the range we put a condition that is true unless it raises:
 *
 *		(id < <the first id with a time> AND <the lower bounds>
 *		 AND snowflake_timestamp(id) IS NULL) IS NOT NULL
 *
 * The lower bounds are repeated, since those that belong to a join are tested
 * only after the table's own conditions.  The planner does not look inside IS
 * NOT NULL.  So it spends no time on estimates, and it cannot answer from an
 * index on the time, which an earlier release may have built over such ids.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "catalog/our_function.h"
#include "time_query/table_expressions.h"
#include "time_query/time_condition.h"
#include "time_query/timeless.h"

static Expr *check_for(FuncExpr *call, List *conditions);
static Expr *is_timeless(const FuncExpr *call);
static Expr *null_test(Expr *value, NullTestType type);
static bool is_lower_bound(OpExpr *op, const FuncExpr *call);

/*
 * Returns the checks for these calls of the decoder, whose comparisons have
 * become ranges among the ANDed conditions.
 */
List *
timeless_checks(List *calls, List *conditions)
{
	List *checks = NIL;
	ListCell *cell;

	foreach (cell, calls)
	{
		Expr *check = check_for(lfirst(cell), conditions);

		if (check != NULL)
			checks = lappend(checks, check);
	}
	return checks;
}

/*
 * Has a scan test the conditions that call the decoder after all its others.
 * So a row that a lower bound leaves out, or that a barrier view's condition
 * on the same table hides, raises no error.  The inner scan of a nested loop
 * may test the join's conditions too.  The scan's paths have their costs
 * already, so this only decides the order, and makes such a join look dearer.
 */
void
timeless_decode_last(PlannerInfo *root, RelOptInfo *rel)
{
	List *conditions = list_concat_copy(rel->baserestrictinfo, rel->joininfo);
	QualCost total;
	ListCell *cell;

	/* This stores each condition's cost, unless it has one. */
	cost_qual_eval(&total, conditions, root);
	foreach (cell, conditions)
		if (calls_decoder((Node *) lfirst_node(RestrictInfo, cell)->clause,
						  NULL))
			lfirst_node(RestrictInfo, cell)->eval_cost.per_tuple +=
				rel->baserestrictcost.per_tuple;
}

/* Makes a condition true of an id without a time, which the check judges. */
Expr *
timeless_or(const FuncExpr *call, Expr *condition)
{
	return make_orclause(list_make2(is_timeless(call), condition));
}

/* Returns NULL if a constant bound already leaves such ids out. */
static Expr *
check_for(FuncExpr *call, List *conditions)
{
	int64 first = layout_counters_end(layout_of_call((Node *) call));
	List *parts = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		OpExpr *op = lfirst(cell);
		Const *limit;

		if (!is_lower_bound(op, call))
			continue;
		limit = lsecond(op->args);
		if (!IsA(limit, Const))
			parts = lappend(parts, copyObject(op));
		else if (limit->constisnull ||
				 DatumGetInt64(limit->constvalue) >= first)
			return NULL;
	}

	call = copyObject(call);
	call->location = CHEAP_CALL;
	parts = lappend(lcons(is_timeless(call), parts),
					null_test((Expr *) call, IS_NULL));
	return null_test(make_andclause(parts), IS_NOT_NULL);
}

static Expr *
is_timeless(const FuncExpr *call)
{
	int64 first = layout_counters_end(layout_of_call((Node *) call));

	return compare_id(call, BTLessStrategyNumber, id_constant(first));
}

static Expr *
null_test(Expr *value, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

/* The bound may be ours or the user's, but it must be safe to repeat. */
static bool
is_lower_bound(OpExpr *op, const FuncExpr *call)
{
	return IsA(op, OpExpr) &&
		   (op->opfuncid == F_INT8GE || op->opfuncid == F_INT8GT) &&
		   equal(column_in(linitial(op->args)),
				 column_in(linitial(call->args))) &&
		   !contain_volatile_functions((Node *) op) &&
		   !contain_subplans((Node *) op);
}
