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
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/index.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "common/function_beside.h"
#include "planner/time_condition.h"

/* snowflake_timestamp(id, layout) <strategy> bound */
typedef struct Comparison
{
	FuncExpr *call;
	int table; /* the id's, in the range table */
	int strategy;
	Node *bound;
	bool joins; /* does the bound come from another table? */
} Comparison;

static Node *rewrite_comparison(const TimeRewrite *rewrite, OpExpr *op);
static bool match(const TimeRewrite *rewrite, Oid opno, Node *left,
				  Node *right, Comparison *found);
static int table_of_id(const TimeRewrite *rewrite, Node *id);
static List *id_range(const TimeRewrite *rewrite, const Comparison *found);
static Node *id_limit(const TimeRewrite *rewrite, const Comparison *found,
					  const char *op, Node *bound);
static Expr *compare_id(const Comparison *found, int16 strategy, Node *limit);
static Node *constant(Oid type, int64 value);
static bool leads_an_index(const RelOptInfo *rel, const FuncExpr *call);
static bool schema_uses_decoder(const TimeRewrite *rewrite, int table);

/* Folding has pushed every NOT into its comparison, so AND and OR are all. */
Node *
time_condition_rewrite(const TimeRewrite *rewrite, Node *condition)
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

static Node *
rewrite_comparison(const TimeRewrite *rewrite, OpExpr *op)
{
	Comparison found;
	List *conditions;

	if (list_length(op->args) != 2 ||
		!(match(rewrite, op->opno, linitial(op->args), lsecond(op->args),
				&found) ||
		  match(rewrite, get_commutator(op->opno), lsecond(op->args),
				linitial(op->args), &found)) ||
		(rewrite->rel != NULL && leads_an_index(rewrite->rel, found.call)))
		return (Node *) op;

	/*
	 * Keep the comparison too where an index or a partition key may need it.
	 * Only there, since the planner then counts its selectivity twice.
	 */
	conditions = id_range(rewrite, &found);
	if (found.joins || schema_uses_decoder(rewrite, found.table))
		conditions = lappend(conditions, op);
	return (Node *) make_ands_explicit(conditions);
}

static bool
match(const TimeRewrite *rewrite, Oid opno, Node *left, Node *right,
	  Comparison *found)
{
	FuncExpr *call = (FuncExpr *) left;
	Oid type = exprType(right);
	Node *operands;
	Relids sources;

	if (!IsA(call, FuncExpr) || call->funcid != rewrite->decoder ||
		(type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID))
		return false;

	found->call = call;
	found->bound = right;
	found->table = table_of_id(rewrite, linitial(call->args));
	found->strategy =
		get_op_opfamily_strategy(opno,
								 lookup_type_cache(TIMESTAMPTZOID,
												   TYPECACHE_BTREE_OPFAMILY)
									 ->btree_opf);
	if (found->table == 0 || found->strategy == InvalidStrategy)
		return false;

	/* These may be evaluated twice, or once for the whole scan. */
	operands = (Node *) list_make2(right, lsecond(call->args));
	if (contain_volatile_functions(operands) || contain_subplans(operands))
		return false;

	/* Joins by equality are better off hashed or merged. */
	sources = pull_varnos(rewrite->root, operands);
	found->joins = !bms_is_empty(sources);
	return !bms_is_member(found->table, sources) &&
		   !(found->joins && found->strategy == BTEqualStrategyNumber);
}

/* 0 unless the id is a column of a table that we are looking for. */
static int
table_of_id(const TimeRewrite *rewrite, Node *id)
{
	Var *column;

	while (IsA(id, RelabelType))
		id = (Node *) ((RelabelType *) id)->arg;
	column = (Var *) id;
	if (!IsA(column, Var) || column->varlevelsup != 0 ||
		(rewrite->rel != NULL && rewrite->rel->relid != column->varno) ||
		planner_rt_fetch(column->varno, rewrite->root)->rtekind !=
			RTE_RELATION)
		return 0;
	return column->varno;
}

static List *
id_range(const TimeRewrite *rewrite, const Comparison *found)
{
	int strategy = found->strategy;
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
	Oid types[] = {TEXTOID, exprType(bound), exprType(layout)};
	Oid function = function_beside(rewrite->decoder, "snowflake_id_limit",
								   types, lengthof(types));
	Const *name = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
							CStringGetTextDatum(op), false, false);
	List *arguments = list_make3(name, copyObject(bound), copyObject(layout));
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

/*
 * Does an index or partition key of this table, or of one below it, call the
 * decoder?  Asking what depends on the decoder, which is usually nothing,
 * saves opening every partition.
 */
static bool
schema_uses_decoder(const TimeRewrite *rewrite, int table)
{
	RangeTblEntry *entry = planner_rt_fetch(table, rewrite->root);
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	List *tables = NIL;
	bool used = false;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(ProcedureRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(rewrite->decoder));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL,
							  lengthof(keys), keys);
	while (!used && (row = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend user = (Form_pg_depend) GETSTRUCT(row);

		if (user->classid != RelationRelationId)
			continue;
		if (tables == NIL)
			tables = entry->inh
						 ? find_all_inheritors(entry->relid, NoLock, NULL)
						 : list_make1_oid(entry->relid);
		used = list_member_oid(tables, user->objid) ||
			   list_member_oid(tables, IndexGetRelation(user->objid, true));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return used;
}
