/*
 * time_condition.c
 *		The condition on an id that equals a comparison of its time.
 *
 * "snowflake_timestamp(id) > x" is "id >= snowflake_id_limit('>', x)", and
 * so on.  The limits are inclusive because pruning does not know that there
 * is no integer between n - 1 and n.  A limit is NULL where no id qualifies,
 * which under nothing but AND and OR selects the same rows as false.
 *
 * A range without a later lower bound takes in every id that holds no time,
 * and timeless.c has the check that raises an error for those.  An open upper
 * end is closed at the end of the layout.
 *
 * Where the time is truncated or converted first, or looked for in a range,
 * the ids get a slightly wider range, and the comparison stays beside it.  So
 * does a comparison of rows, such as "(time, id) < (a, b)".
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "catalog/our_function.h"
#include "time_query/table_expressions.h"
#include "time_query/time_calendar.h"
#include "time_query/time_condition.h"
#include "time_query/timeless.h"
#include "time_query/wide_limit.h"

/* snowflake_timestamp(id, layout) <strategy> bound */
typedef struct Comparison
{
	FuncExpr *call;
	int table; /* the id's, in the range table */
	int strategy;
	Node *bound;
	bool is_wide;  /* is the time converted, or the bound a range? */
	bool is_rough; /* may the range of ids select too many rows? */
	Calendar calendar;
	bool joins; /* does the bound come from another table? */
} Comparison;

static bool match_either_way(const TimeRewrite *rewrite, Node *condition,
							 Comparison *found);
static bool match(const TimeRewrite *rewrite, Oid opno, Node *left,
				  Node *right, Comparison *found);
static bool may_call(PlannerInfo *root, Oid function);
static Oid limit_function(const Comparison *found);
static List *id_range(const TimeRewrite *rewrite, const Comparison *found);
static List *id_limit(const TimeRewrite *rewrite, const Comparison *found,
					  const char *op);

/* Returns a new condition, or the same pointer if there is nothing to do. */
Node *
time_condition_rewrite(TimeRewrite *rewrite, Node *condition)
{
	RangeTblEntry *table;
	Comparison found;
	List *conditions;
	FuncExpr *marker;

	if (!match_either_way(rewrite, condition, &found) ||
		!may_call(rewrite->root, limit_function(&found)))
		return condition;
	rewrite->decoder = found.call->funcid;
	rewrite->calls = list_append_unique(rewrite->calls, found.call);
	table = planner_rt_fetch(found.table, rewrite->root);
	conditions = id_range(rewrite, &found);

	/*
	 * A join, or an index or partition key on the time, can use the comparison
	 * itself.  Where it is only needed to trim the range, a marker keeps the
	 * planner from counting its selectivity twice.
	 */
	if (found.joins || table_calls_decoder(table->relid))
		conditions = lappend(conditions, condition);
	else if (found.is_rough)
	{
		marker = make_marker(rewrite->decoder,
							 timeless_or(found.call, (Expr *) condition));
		conditions = lappend(conditions,
							 marker && may_call(rewrite->root, marker->funcid)
								 ? (Node *) marker
								 : condition);
	}
	return (Node *) make_ands_explicit(conditions);
}

/* A call that returns its argument, or NULL if its function was renamed. */
FuncExpr *
make_marker(Oid decoder, Expr *condition)
{
	Oid function = function_beside(decoder, "snowflake_time_condition",
								   &(Oid){BOOLOID}, 1);

	if (!OidIsValid(function))
		return NULL;
	return makeFuncExpr(function, BOOLOID, list_make1(condition), InvalidOid,
						InvalidOid, COERCE_EXPLICIT_CALL);
}

/* The constant layout of snowflake_timestamp(column); otherwise NULL. */
const Layout *
layout_of_call(const Node *call)
{
	List *arguments;
	Const *layout;

	if (!is_call_of(call, "snowflake_timestamp"))
		return NULL;
	arguments = ((const FuncExpr *) call)->args;
	layout = llast(arguments);
	if (column_in(linitial(arguments)) == NULL || !IsA(layout, Const) ||
		layout->constisnull)
		return NULL;
	return (const Layout *) DatumGetPointer(layout->constvalue);
}

/* Compares the id that a call of the decoder reads with a limit. */
Expr *
compare_id(const FuncExpr *call, int16 strategy, Node *limit)
{
	Expr *id = linitial(call->args);
	Oid opno =
		get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);
	Expr *op = make_opclause(opno, BOOLOID, false, copyObject(id),
							 (Expr *) limit, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) op);
	return op;
}

Node *
id_constant(int64 id)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(id), false, FLOAT8PASSBYVAL);
}

static bool
match_either_way(const TimeRewrite *rewrite, Node *condition,
				 Comparison *found)
{
	RowCompareExpr *rows = (RowCompareExpr *) condition;
	bool is_rows = IsA(condition, RowCompareExpr);
	List *sides;
	Oid opno;

	if (is_rows)
		sides = list_make2(linitial(rows->largs), linitial(rows->rargs));
	else if (!is_opclause(condition) ||
			 list_length(sides = ((OpExpr *) condition)->args) != 2)
		return false;
	opno = is_rows ? linitial_oid(rows->opnos) : ((OpExpr *) condition)->opno;
	if (!match(rewrite, opno, linitial(sides), lsecond(sides), found) &&
		!match(rewrite, get_commutator(opno), lsecond(sides), linitial(sides),
			   found))
		return false;

	/* A row can be less than another although their first fields are equal. */
	if (is_rows)
	{
		found->is_rough = true;
		found->strategy = found->strategy < BTEqualStrategyNumber
							  ? BTLessEqualStrategyNumber
							  : BTGreaterEqualStrategyNumber;
	}
	return true;
}

static bool
match(const TimeRewrite *rewrite, Oid opno, Node *left, Node *right,
	  Comparison *found)
{
	Oid type = exprType(right);
	bool is_range =
		type == TSTZRANGEOID || type == TSRANGEOID || type == DATERANGEOID;
	FuncExpr *call;
	Node *operands;
	Relids sources;

	if (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID &&
		!is_range)
		return false;
	call = (FuncExpr *) calendar_peel(left, is_range ? exprType(left) : type,
									  &found->calendar);
	if (layout_of_call((Node *) call) == NULL)
		return false;

	found->call = call;
	found->bound = right;
	found->is_rough = found->is_wide = is_range || (Node *) call != left;
	found->table = column_in(linitial(call->args))->varno;
	if (is_range)
		found->strategy = get_opcode(opno) == F_ELEM_CONTAINED_BY_RANGE
							  ? BTEqualStrategyNumber
							  : InvalidStrategy;
	else
		found->strategy =
			get_op_opfamily_strategy(opno,
									 lookup_type_cache(TIMESTAMPTZOID,
													   TYPECACHE_BTREE_OPFAMILY)
										 ->btree_opf);
	if (found->strategy == InvalidStrategy ||
		(rewrite->rel != NULL && (int) rewrite->rel->relid != found->table) ||
		planner_rt_fetch(found->table, rewrite->root)->rtekind != RTE_RELATION)
		return false;

	/* These may be evaluated twice, or once for the whole scan. */
	operands = (Node *) list_make2(right, found->calendar.zone);
	if (contain_volatile_functions(operands) || contain_subplans(operands))
		return false;

	/* Joins by equality are better off hashed or merged. */
	sources = pull_varnos(rewrite->root, operands);
	found->joins = !bms_is_empty(sources);
	return !bms_is_member(found->table, sources) &&
		   !(found->joins && found->strategy == BTEqualStrategyNumber &&
			 !is_range);
}

/*
 * A role may have been granted the decoder, but not what we put in its place.
 * This also has the plan made again if the answer may have changed.
 */
static bool
may_call(PlannerInfo *root, Oid function)
{
	if (!OidIsValid(function))
		return false;
	if (may_execute(function, ACL_ID_PUBLIC))
		return true;
	root->glob->dependsOnRole = true;
	record_plan_function_dependency(root, function);
	return may_execute(function, GetUserId());
}

static Oid
limit_function(const Comparison *found)
{
	Oid types[] = {TEXTOID, exprType(found->bound),
				   exprType(lsecond(found->call->args))};

	if (found->is_wide)
	{
		Oid wide[] = {BOOLOID, ANYELEMENTOID, INT8OID, TEXTOID,
					  INT4OID, INT4OID,		  INT4OID, types[2]};

		return function_beside(found->call->funcid,
							   "snowflake_internal_wide_limit", wide,
							   lengthof(wide));
	}
	return function_beside(found->call->funcid, "snowflake_id_limit", types,
						   lengthof(types));
}

static List *
id_range(const TimeRewrite *rewrite, const Comparison *found)
{
	int strategy = found->strategy;
	int64 last = layout_last_id(layout_of_call((Node *) found->call));
	List *range = NIL;

	if (strategy >= BTEqualStrategyNumber)
		range = id_limit(rewrite, found,
						 strategy == BTGreaterStrategyNumber ? ">" : ">=");
	if (strategy <= BTEqualStrategyNumber)
		return list_concat(range,
						   id_limit(rewrite, found,
									strategy == BTLessStrategyNumber ? "<"
																	 : "<="));
	if (last == PG_INT64_MAX)
		return range;
	return lappend(range, compare_id(found->call, BTLessEqualStrategyNumber,
									 id_constant(last)));
}

/*
 * The conditions for one end of the range.  The limit is folded, so that a
 * constant bound prunes partitions while planning.  A wide limit depends on
 * the time zone and cannot be folded, so a constant one stands beside it.
 */
static List *
id_limit(const TimeRewrite *rewrite, const Comparison *found, const char *op)
{
	bool is_upper = *op == '<';
	int16 strategy =
		is_upper ? BTLessEqualStrategyNumber : BTGreaterEqualStrategyNumber;
	Node *layout = lsecond(found->call->args);
	Const *bound = (Const *) found->bound;
	Const *name = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
							CStringGetTextDatum(op), false, false);
	List *arguments =
		found->is_wide
			? calendar_arguments(&found->calendar, is_upper, found->bound,
								 layout)
			: list_make3(name, copyObject(found->bound), copyObject(layout));
	FuncExpr *call =
		makeFuncExpr(limit_function(found), INT8OID, arguments, InvalidOid,
					 InvalidOid, COERCE_EXPLICIT_CALL);
	Expr *end =
		compare_id(found->call, strategy,
				   eval_const_expressions(rewrite->root, (Node *) call));
	int64 widest;

	if (!found->is_wide || !IsA(bound, Const) || bound->constisnull ||
		!planner_rt_fetch(found->table, rewrite->root)->inh)
		return list_make1(end);
	widest = wide_limit_anywhere(layout_of_call((Node *) found->call), bound,
								 is_upper, &found->calendar);
	return list_make2(compare_id(found->call, strategy, id_constant(widest)),
					  end);
}
