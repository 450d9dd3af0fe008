/*
 * counter_guard.c
 *		The condition that keeps rows from being selected by a time they lack.
 *
 * An id that came from a counter reads as the epoch, so a DELETE of old rows
 * would take it.  Beside the conditions on an id's time, which stay as they
 * are and keep their indexes and estimates, we put one more that is always
 * true:
 *
 *		guard(CASE WHEN is_counter(id) AND <the conditions>
 *				   THEN <the same, with real_time() around each time> END)
 *
 * real_time() raises an error for a counter's time.  So the statement fails
 * only if the conditions are true of such a row, and had to read its time to
 * be so.  Other rows pay for is_counter() alone.  The guard costs more than
 * any of its conditions, and so is evaluated after them and after other simple
 * ones.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "common/clock.h"
#include "catalog/our_function.h"
#include "planner/counter_guard.h"
#include "planner/time_source.h"

typedef struct Guard
{
	PlannerInfo *root;
	List *conditions;
	int flags;
	List *settled; /* times that need no guard, or have one */
	List *sources; /* of TimeSource: the other times */
	int uses;	   /* how often those have been met */
} Guard;

static bool note_settled(Node *node, void *context);
static bool find_sources(Node *node, void *context);
static bool is_bounded_below(const Guard *guard, const TimeSource *source);
static bool is_not_clock(Node *node, void *context);
static Expr *demand_time(Guard *guard, Node *condition);
static Node *wrap_times(Node *node, void *context);
static bool is_opaque(const Node *node);
static Expr *only_if(Expr *condition, Expr *result);

/* The guard for a list of conditions, or NULL if they need none. */
Expr *
counter_guard(PlannerInfo *root, List *conditions, int flags)
{
	Guard guard = {root, conditions, flags};
	List *tests = NIL;
	List *timed = NIL;
	Oid decoder = InvalidOid;
	ListCell *cell;

	foreach (cell, conditions)
		if (is_call_of(lfirst(cell), "snowflake_internal_guard"))
			note_settled(lfirst(cell), &guard);
	foreach (cell, conditions)
	{
		int before = guard.uses;

		find_sources(lfirst(cell), &guard);
		if (guard.uses > before || (flags & GUARD_AFTER_ALL))
			timed = lappend(timed, lfirst(cell));
	}
	if (guard.sources == NIL)
		return NULL;

	foreach (cell, guard.sources)
	{
		TimeSource *source = lfirst(cell);

		decoder = source->decoder;
		tests = lappend(tests,
						call_beside(decoder, "snowflake_internal_is_counter",
									list_make2(source->id &&
													   !(flags & GUARD_BY_TIME)
												   ? source->id
												   : source->time,
											   source->layout)));
	}
	tests =
		lcons(list_length(tests) > 1 ? make_orclause(tests) : linitial(tests),
			  list_copy(timed));
	return (Expr *)
		call_beside(decoder, "snowflake_internal_guard",
					list_make1(copyObject(only_if(make_andclause(tests),
												  demand_time(&guard,
															  (Node *)
																  make_ands_explicit(timed))))));
}

static bool
note_settled(Node *node, void *context)
{
	Guard *guard = context;

	if (is_call_of(node, "snowflake_internal_real_time"))
		guard->settled =
			lappend(guard->settled, linitial(((FuncExpr *) node)->args));
	return node != NULL && expression_tree_walker(node, note_settled, guard);
}

static bool
find_sources(Node *node, void *context)
{
	Guard *guard = context;
	TimeSource source;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!time_source(guard->root, node, &source))
		return !is_opaque(node) &&
			   expression_tree_walker(node, find_sources, guard);

	if (list_member(guard->settled, node) ||
		(source.id != NULL && (guard->flags & GUARD_INDIRECT)))
		return false;
	foreach (cell, guard->sources)
		if (equal(((TimeSource *) lfirst(cell))->time, node))
		{
			guard->uses++;
			return false;
		}
	if (is_bounded_below(guard, &source))
		guard->settled = lappend(guard->settled, node);
	else
	{
		guard->sources =
			lappend(guard->sources,
					memcpy(palloc(sizeof(source)), &source, sizeof(source)));
		guard->uses++;
	}
	return false;
}

/*
 * Does one of the conditions keep this time far above any counter's, for as
 * long as the plan lives?  Then the usual query for recent rows pays nothing.
 * Two days allow for any time zone, and for a clock that is set back.
 */
static bool
is_bounded_below(const Guard *guard, const TimeSource *source)
{
	Const *layout = (Const *) source->layout;
	ListCell *cell;

	foreach (cell, IsA(layout, Const) && !layout->constisnull
					   ? guard->conditions
					   : NIL)
	{
		OpExpr *op = lfirst(cell);
		bool is_left;
		int strategy;
		Const *bound;
		int64 least;

		if (!is_opclause(op) || list_length(op->args) != 2)
			continue;
		is_left = equal(linitial(op->args), source->time);
		bound = is_left ? lsecond(op->args) : linitial(op->args);
		if ((!is_left && !equal(lsecond(op->args), source->time)) ||
			is_not_clock((Node *) bound, NULL))
			continue;
		strategy =
			get_op_opfamily_strategy(op->opno,
									 lookup_type_cache(TIMESTAMPTZOID,
													   TYPECACHE_BTREE_OPFAMILY)
										 ->btree_opf);
		if (strategy == InvalidStrategy ||
			(is_left ? strategy < BTEqualStrategyNumber
					 : strategy > BTEqualStrategyNumber))
			continue;

		bound =
			(Const *) estimate_expression_value(guard->root, (Node *) bound);
		least = time_to_timestamp(((const Layout *)
									   DatumGetPointer(layout->constvalue))
									  ->epoch) +
				2 * USECS_PER_DAY;
		if (IsA(bound, Const) && !bound->constisnull &&
			(bound->consttype == DATEOID
				 ? DatumGetDateADT(bound->constvalue) > least / USECS_PER_DAY
				 : DatumGetInt64(bound->constvalue) > least))
			return true;
	}
	return false;
}

/* Does it depend on anything but constants, the clock and the time zone? */
static bool
is_not_clock(Node *node, void *context)
{
	Oid function = IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid
				   : IsA(node, OpExpr) ? ((OpExpr *) node)->opno
									   : InvalidOid;
	Oid type;

	if (IsA(node, Const))
		return false;
	if (!IsA(node, SQLValueFunction) &&
		(!OidIsValid(function) || function >= FirstGenbkiObjectId))
		return true;
	type = exprType(node);
	return (type != TIMESTAMPTZOID && type != TIMESTAMPOID &&
			type != DATEOID) ||
		   expression_tree_walker(node, is_not_clock, NULL);
}

/*
 * For a condition that is true: an expression that raises the error if it
 * needs a counter's time to be true, and is true otherwise.  NULL if it has no
 * such time.
 */
static Expr *
demand_time(Guard *guard, Node *condition)
{
	int before = guard->uses;
	List *untimed = NIL;
	List *demands = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(condition) && !is_orclause(condition))
	{
		condition = wrap_times(condition, guard);
		return guard->uses > before ? (Expr *) condition : NULL;
	}

	/*
	 * Of an OR, only the first true arm counts, and arms without a time go
	 * first.
	 */
	foreach (cell, ((BoolExpr *) condition)->args)
	{
		Expr *demand = demand_time(guard, lfirst(cell));

		if (demand == NULL)
			untimed = lappend(untimed, lfirst(cell));
		else
			demands = lappend(demands, is_orclause(condition)
										   ? only_if(lfirst(cell), demand)
										   : demand);
	}
	if (demands == NIL)
		return NULL;
	return is_orclause(condition)
			   ? make_orclause(list_concat(untimed, demands))
			   : make_ands_explicit(demands);
}

static Node *
wrap_times(Node *node, void *context)
{
	Guard *guard = context;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	foreach (cell, guard->sources)
	{
		TimeSource *source = lfirst(cell);

		if (!equal(source->time, node))
			continue;
		guard->uses++;
		return (Node *) call_beside(source->decoder,
									"snowflake_internal_real_time",
									list_make2(node, source->layout));
	}
	return is_opaque(node) ? node
						   : expression_tree_mutator(node, wrap_times, guard);
}

/*
 * What is inside these is evaluated elsewhere, or is guarded already.  And a
 * time is null just where its id is; the planner adds that test for min() and
 * max().
 */
static bool
is_opaque(const Node *node)
{
	if (IsA(node, NullTest))
		return IsA(((const NullTest *) node)->arg, Var) ||
			   is_call_of((Node *) ((const NullTest *) node)->arg,
						  "snowflake_timestamp");
	return IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, PlaceHolderVar) ||
		   is_call_of(node, "snowflake_internal_guard") ||
		   is_call_of(node, "snowflake_time_condition");
}

static Expr *
only_if(Expr *condition, Expr *result)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *branch = makeNode(CaseWhen);

	branch->expr = condition;
	branch->result = result;
	choice->casetype = BOOLOID;
	choice->args = list_make1(branch);
	choice->defresult = (Expr *) makeBoolConst(false, false);
	choice->location = branch->location = -1;
	return (Expr *) choice;
}
