/*
 * time_paths.c
 *		Offers an index on the id as a way to read rows in order of time.
 *
 * This serves where time_order.c cannot: a second sort key after the time, a
 * window, a grouping or a union.  We only add paths, and the planner chooses.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/typcache.h"

#include "catalog/our_function.h"
#include "time_query/time_condition.h"
#include "time_query/time_paths.h"

static void offer_scan(PlannerInfo *root, IndexOptInfo *index, int column,
					   const FuncExpr *call, ScanDirection direction);
static FuncExpr *wanted_time(PlannerInfo *root, RelOptInfo *rel);
static List *order_of(PlannerInfo *root, IndexOptInfo *index, int column,
					  const FuncExpr *call, ScanDirection direction);
static void add_scan(PlannerInfo *root, IndexOptInfo *index, List *order,
					 ScanDirection direction);

/* The server has just made its own paths for this table or partition. */
void
time_paths_add(PlannerInfo *root, RelOptInfo *rel)
{
	FuncExpr *call = wanted_time(root, rel);
	ListCell *cell;

	if (call == NULL)
		return;
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (index->relam != BTREE_AM_OID || (index->indpred && !index->predOK))
			continue;
		for (int column = 0; column < index->nkeycolumns; column++)
		{
			offer_scan(root, index, column, call, ForwardScanDirection);
			offer_scan(root, index, column, call, BackwardScanDirection);
		}
	}
}

/* Adds a scan if the query can use the order of this column's time. */
static void
offer_scan(PlannerInfo *root, IndexOptInfo *index, int column,
		   const FuncExpr *call, ScanDirection direction)
{
	List *order = order_of(root, index, column, call, direction);

	if (order != NIL)
		add_scan(root, index, order, direction);
}

/* A time that the query sorts by, or that a branch of a union puts out. */
static FuncExpr *
wanted_time(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *key;
	ListCell *cell;

	foreach (key, root->query_pathkeys)
		foreach (cell, lfirst_node(PathKey, key)->pk_eclass->ec_members)
		{
			Expr *member = lfirst_node(EquivalenceMember, cell)->em_expr;

			if (layout_of_call((Node *) member) != NULL)
				return (FuncExpr *) member;
		}
	foreach (cell, root->query_pathkeys ? rel->reltarget->exprs : NIL)
		if (layout_of_call(lfirst(cell)) != NULL)
			return lfirst(cell);
	return NULL;
}

/*
 * An index on (a, id, b) is also in the order (a, the id's time, id, b).
 * Returns as much of that order as the query can use, or NIL if it cannot use
 * the time.  To find out, we show the server an index on (a, the id's time).
 */
static List *
order_of(PlannerInfo *root, IndexOptInfo *index, int column,
		 const FuncExpr *call, ScanDirection direction)
{
	Oid families[INDEX_MAX_KEYS];
	Oid types[INDEX_MAX_KEYS];
	IndexOptInfo timed = *index;
	FuncExpr *time;
	List *plain;
	List *order;

	if (index->indexkeys[column] <= 0 || index->opcintype[column] != INT8OID ||
		index->sortopfamily[column] != INTEGER_BTREE_FAM_OID)
		return NIL;
	time = copyObject((FuncExpr *) call);
	*column_in(linitial(time->args)) =
		*(Var *) list_nth_node(TargetEntry, index->indextlist, column)->expr;

	timed.nkeycolumns = column + 1;
	timed.indextlist =
		lappend(list_truncate(list_copy(index->indextlist), column),
				makeTargetEntry((Expr *) time, 0, NULL, false));
	timed.sortopfamily =
		memcpy(families, index->sortopfamily, column * sizeof(Oid));
	timed.opcintype = memcpy(types, index->opcintype, column * sizeof(Oid));
	families[column] =
		lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	types[column] = TIMESTAMPTZOID;

	plain = build_index_pathkeys(root, index, direction);
	order =
		list_concat_unique_ptr(build_index_pathkeys(root, &timed, direction),
							   plain);
	order = truncate_useless_pathkeys(root, index->rel, order);
	return pathkeys_contained_in(order, plain) ? NIL : order;
}

/*
 * The server may have discarded its own scan of this index.  So we have it make
 * one for a copy of the table, to learn which conditions the index can test.
 */
static void
add_scan(PlannerInfo *root, IndexOptInfo *index, List *order,
		 ScanDirection direction)
{
	RelOptInfo table = *index->rel;
	IndexOptInfo plain = *index;
	List *clauses = NIL;
	IndexPath *scan;
	ListCell *cell;

	plain.rel = &table;
	plain.amhasgetbitmap = false;
	table.indexlist = list_make1(&plain);
	table.pathlist = table.joininfo = NIL;
	table.has_eclass_joins = table.consider_parallel = false;
	create_index_paths(root, &table);
	scan = table.pathlist ? linitial_node(IndexPath, table.pathlist) : NULL;

	/* Before PostgreSQL 17, "= ANY" on a later column loses the order. */
	foreach (cell, scan != NULL ? scan->indexclauses : NIL)
		if (lfirst_node(IndexClause, cell)->indexcol == 0 ||
			!IsA(lfirst_node(IndexClause, cell)->rinfo->clause,
				 ScalarArrayOpExpr))
			clauses = lappend(clauses, lfirst(cell));
	scan = create_index_path(root, index, clauses, NIL, NIL, order, direction,
							 scan && scan->path.pathtype == T_IndexOnlyScan,
							 table.lateral_relids, 1, false);
	add_path(index->rel, (Path *) scan);
}
