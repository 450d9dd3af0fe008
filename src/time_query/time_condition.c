/*
 * time_condition.c
 *		The condition on an id that equals a comparison of its time.
 *
 * "snowflake_timestamp(id) > x" is "id >= snowflake_id_limit('>', x)", and
 * so on.  The limits are inclusive because pruning does not know that there
 * is no integer between n - 1 and n.  A limit is NULL where no id qualifies,
 * which under nothing but AND and OR selects the same rows as false.
 *
 * An open end is closed at the end of the layout.  Otherwise a DELETE of old
 * rows would take those with negative ids, which have no time at all.
 *
 * Where the time is truncated or converted first, or looked for in a range,
 * the ids get a slightly wider range, and the comparison stays beside it.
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
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "catalog/our_function.h"
#include "time_query/table_expressions.h"
#include "time_query/time_calendar.h"
#include "time_query/time_condition.h"

/* snowflake_timestamp(id, layout) <strategy> bound */
typedef struct Comparison
{
	FuncExpr *call;
	int table; /* the id's, in the range table */
	int strategy;
	Node *bound;
	bool is_wide; /* is the range of ids only approximate? */
	Calendar calendar;
	bool joins; /* does the bound come from another table? */
} Comparison;

static Node *rewrite_comparison(TimeRewrite *rewrite, OpExpr *op);
static Expr *for_each_child(PlannerInfo *root, OpExpr *op,
							const FuncExpr *call);
static bool match_either_way(const TimeRewrite *rewrite, OpExpr *op,
							 Comparison *found);
static bool match(const TimeRewrite *rewrite, Oid opno, Node *left,
				  Node *right, Comparison *found);
static int table_of_id(const TimeRewrite *rewrite, Node *id);
static bool may_rewrite(PlannerInfo *root, const Comparison *found);
static bool may_call(PlannerInfo *root, Oid function);
static Oid limit_function(const Comparison *found, Oid bound_type);
static List *id_range(const TimeRewrite *rewrite, const Comparison *found);
static Node *id_limit(const TimeRewrite *rewrite, const Comparison *found,
					  const char *op, Node *bound);
static Expr *compare_id(const Comparison *found, int16 strategy, Node *limit);
static Node *constant(Oid type, int64 value);
static bool leads_an_index(const RelOptInfo *rel, const FuncExpr *call);

/* Folding has pushed every NOT into its comparison, so AND and OR are all. */
Node *
time_condition_rewrite(TimeRewrite *rewrite, Node *condition)
{
	BoolExpr *tree = (BoolExpr *) condition;
	List *arguments = NIL;
	bool changed = false;
	ListCell *cell;

	check_stack_depth();
	if (is_opclause(condition))
		return rewrite_comparison(rewrite, (OpExpr *) condition);
	if (!is_andclause(condition) && !is_orclause(condition))
		return condition;

	foreach (cell, tree->args)
	{
		Node *argument = time_condition_rewrite(rewrite, lfirst(cell));

		changed |= argument != lfirst(cell);
		/* The planner expects no AND directly within another. */
		if (tree->boolop == AND_EXPR && is_andclause(argument))
			arguments = list_concat(arguments, ((BoolExpr *) argument)->args);
		else
			arguments = lappend(arguments, argument);
	}
	return changed ? (Node *) makeBoolExpr(tree->boolop, arguments, -1)
				   : condition;
}

/*
 * The comparison has been translated for a child table, which also gets the
 * range that stands beside it.  Returns the comparison if the child needs it
 * and true if not, or NULL if the range is only approximate, or to leave the
 * decision to the child's own children.
 */
Node *
time_condition_for_child(PlannerInfo *root, OpExpr *op)
{
	Comparison found;
	RangeTblEntry *table;

	if (!match_either_way(&(TimeRewrite){root}, op, &found))
		return (Node *) op;
	table = planner_rt_fetch(found.table, root);
	if (table_calls(table->relid, true, found.call->funcid))
		return (Node *) op;
	return table->inh || found.is_wide ? NULL : makeBoolConst(true, false);
}

static Node *
rewrite_comparison(TimeRewrite *rewrite, OpExpr *op)
{
	AppendRelInfo **children = rewrite->root->append_rel_array;
	RangeTblEntry *table;
	Comparison found;
	List *conditions;
	bool checks_count;

	if (!match_either_way(rewrite, op, &found) ||
		(rewrite->rel != NULL && !found.is_wide &&
		 leads_an_index(rewrite->rel, found.call)) ||
		!may_rewrite(rewrite->root, &found))
		return (Node *) op;
	rewrite->decoder = found.call->funcid;
	table = planner_rt_fetch(found.table, rewrite->root);
	conditions = id_range(rewrite, &found);

	/*
	 * Keep the comparison too where an index, a partition key or a constraint
	 * may need it.  Keep it only there, since the planner then counts its
	 * selectivity twice.  Each child of the table decides for itself.
	 */
	checks_count = (children != NULL && children[found.table] != NULL) ||
				   constraint_exclusion == CONSTRAINT_EXCLUSION_ON;
	if (found.joins ||
		table_calls(table->relid, checks_count, found.call->funcid))
		conditions = lappend(conditions, op);
	else if (table->inh || found.is_wide)
		conditions =
			lappend(conditions, for_each_child(rewrite->root, op, found.call));
	return (Node *) make_ands_explicit(conditions);
}

/*
 * Wraps the comparison in its marker (see time_rewrite.c), if the role may
 * call that.
 */
static Expr *
for_each_child(PlannerInfo *root, OpExpr *op, const FuncExpr *call)
{
	FuncExpr *marker =
		call_beside(call->funcid, "snowflake_time_condition", list_make1(op));

	return may_call(root, marker->funcid) ? (Expr *) marker : (Expr *) op;
}

static bool
match_either_way(const TimeRewrite *rewrite, OpExpr *op, Comparison *found)
{
	return is_opclause(op) && list_length(op->args) == 2 &&
		   (match(rewrite, op->opno, linitial(op->args), lsecond(op->args),
				  found) ||
			match(rewrite, get_commutator(op->opno), lsecond(op->args),
				  linitial(op->args), found));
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
	if (!is_call_of((Node *) call, "snowflake_timestamp"))
		return false;

	found->call = call;
	found->bound = right;
	found->is_wide = is_range || (Node *) call != left;
	found->table = table_of_id(rewrite, linitial(call->args));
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
	if (found->table == 0 || found->strategy == InvalidStrategy)
		return false;

	/* These may be evaluated twice, or once for the whole scan. */
	operands =
		(Node *) list_make3(right, lsecond(call->args), found->calendar.zone);
	if (contain_volatile_functions(operands) || contain_subplans(operands))
		return false;

	/* Joins by equality are better off hashed or merged. */
	sources = pull_varnos(rewrite->root, operands);
	found->joins = !bms_is_empty(sources);
	return !bms_is_member(found->table, sources) &&
		   !(found->joins && found->strategy == BTEqualStrategyNumber &&
			 !is_range);
}

/* 0 unless the id is a column of a table that we are looking for. */
static int
table_of_id(const TimeRewrite *rewrite, Node *id)
{
	Var *column = column_in(id);

	if (column == NULL ||
		(rewrite->rel != NULL && rewrite->rel->relid != column->varno) ||
		planner_rt_fetch(column->varno, rewrite->root)->rtekind !=
			RTE_RELATION)
		return 0;
	return column->varno;
}

/*
 * A role may have been granted the decoder, but not what we put in its place.
 */
static bool
may_rewrite(PlannerInfo *root, const Comparison *found)
{
	return may_call(root, limit_function(found, TIMESTAMPTZOID)) &&
		   may_call(root, limit_function(found, exprType(found->bound)));
}

/* Also has the plan made again if the answer may have changed. */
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
limit_function(const Comparison *found, Oid bound_type)
{
	Oid types[] = {TEXTOID, bound_type, exprType(lsecond(found->call->args))};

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
	Const *layout = lsecond(found->call->args);
	Node *low = constant(INT8OID, 0);
	Node *high;
	List *range;

	if (strategy >= BTEqualStrategyNumber)
		low = id_limit(rewrite, found,
					   strategy == BTGreaterStrategyNumber ? ">" : ">=",
					   found->bound);
	if (strategy <= BTEqualStrategyNumber)
		high = id_limit(rewrite, found,
						strategy == BTLessStrategyNumber ? "<" : "<=",
						found->bound);
	else if (IsA(layout, Const) && !layout->constisnull)
		high =
			constant(INT8OID,
					 layout_last_id((const Layout *)
										DatumGetPointer(layout->constvalue)));
	else
		high =
			id_limit(rewrite, found, "<=", constant(TIMESTAMPTZOID, DT_NOEND));

	range = list_make1(compare_id(found, BTGreaterEqualStrategyNumber, low));
	if (!equal(high, constant(INT8OID, PG_INT64_MAX)))
		range =
			lappend(range, compare_id(found, BTLessEqualStrategyNumber, high));
	return range;
}

/* Folded, so that a constant bound prunes partitions while planning. */
static Node *
id_limit(const TimeRewrite *rewrite, const Comparison *found, const char *op,
		 Node *bound)
{
	Node *layout = lsecond(found->call->args);
	Oid function = limit_function(found, exprType(bound));
	Const *name = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
							CStringGetTextDatum(op), false, false);
	List *arguments =
		found->is_wide
			? calendar_arguments(&found->calendar, *op == '<', bound, layout)
			: list_make3(name, copyObject(bound), copyObject(layout));
	FuncExpr *call = makeFuncExpr(function, INT8OID, arguments, InvalidOid,
								  InvalidOid, COERCE_EXPLICIT_CALL);

	return eval_const_expressions(rewrite->root, (Node *) call);
}

static Expr *
compare_id(const Comparison *found, int16 strategy, Node *limit)
{
	Expr *id = linitial(found->call->args);
	Oid opno =
		get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);
	Expr *op = make_opclause(opno, BOOLOID, false, copyObject(id),
							 (Expr *) limit, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) op);
	return op;
}

/* Of type bigint or timestamptz. */
static Node *
constant(Oid type, int64 value)
{
	return (Node *) makeConst(type, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(value), false, FLOAT8PASSBYVAL);
}

/* If so, the comparison has an index and statistics as it stands. */
static bool
leads_an_index(const RelOptInfo *rel, const FuncExpr *call)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (index->sortopfamily != NULL && index->indpred == NIL &&
			index->indexkeys[0] == 0 && equal(linitial(index->indexprs), call))
			return true;
	}
	return false;
}
