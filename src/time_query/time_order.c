/*
 * time_order.c
 *		Sorts by the id where a query sorts by the id's time.
 *
 * Rows in order of id are in order of time, and the time is NULL just where
 * the id is.  Sorting by the id only decides the order of rows with equal
 * times, which is unspecified if the time is the last sort key.  So the id can
 * then take that key's place, and an index can give the order.  The planner
 * tries min() and max() as a query with ORDER BY and LIMIT 1, so they gain as
 * well.  The sort then decodes no id, so one that holds no time raises its
 * error only if its row is returned.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "utils/typcache.h"

#include "catalog/our_function.h"
#include "time_query/table_expressions.h"
#include "time_query/time_condition.h"
#include "time_query/time_order.h"

static bool ties_matter(const Query *query);
static void rewrite_key(PlannerInfo *root, const RelOptInfo *rel,
						SortGroupClause *key, SortGroupClause *next);
static Index reference_to(PlannerInfo *root, Expr *id);

/* The table has just entered the query, whose sort keys are yet to be read. */
void
time_order_rewrite(PlannerInfo *root, const RelOptInfo *rel)
{
	List *keys = root->parse->sortClause;
	ListCell *cell;

	if (keys == NIL || ties_matter(root->parse))
		return;
	foreach (cell, keys)
		rewrite_key(root, rel, lfirst(cell),
					lnext(keys, cell) ? lfirst(lnext(keys, cell)) : NULL);
}

/* These compare rows by the sort keys, or sort something other than rows. */
static bool
ties_matter(const Query *query)
{
	return query->limitOption == LIMIT_OPTION_WITH_TIES ||
		   query->distinctClause != NIL || query->groupClause != NIL ||
		   query->groupingSets != NIL || query->hasAggs ||
		   query->havingQual != NULL || query->hasWindowFuncs ||
		   query->setOperations != NULL;
}

/* Changes the key if it is the time of an id of this table. */
static void
rewrite_key(PlannerInfo *root, const RelOptInfo *rel, SortGroupClause *key,
			SortGroupClause *next)
{
	TargetEntry *time = get_sortgroupclause_tle(key, root->processed_tlist);
	FuncExpr *call = (FuncExpr *) time->expr;
	Oid table = planner_rt_fetch(rel->relid, root)->relid;
	int wanted = TYPECACHE_LT_OPR | TYPECACHE_EQ_OPR | TYPECACHE_GT_OPR;
	TypeCacheEntry *times = lookup_type_cache(TIMESTAMPTZOID, wanted);
	TypeCacheEntry *ids = lookup_type_cache(INT8OID, wanted);
	Oid sortop = key->sortop == times->lt_opr ? ids->lt_opr : ids->gt_opr;
	Var *id;

	if (layout_of_call((Node *) call) == NULL ||
		(key->sortop != times->lt_opr && key->sortop != times->gt_opr))
		return;
	id = column_in(linitial(call->args));
	if ((Index) id->varno != rel->relid)
		return;

	/* "ORDER BY time, id" is the order of the id too. */
	if (next != NULL &&
		(next->sortop != sortop ||
		 !equal(column_in(get_sortgroupclause_expr(next,
												   root->processed_tlist)),
				id)))
		return;

	/*
	 * An index or partition key on the time may give the order as it stands.
	 */
	if (table_calls_decoder(table))
		return;

	key->tleSortGroupRef = reference_to(root, (Expr *) id);
	key->sortop = sortop;
	key->eqop = ids->eq_opr;

	/* A column that is no sort key can be computed after the LIMIT. */
	if (get_sortgroupref_clause_noerr(time->ressortgroupref,
									  root->parse->sortClause) == NULL)
		time->ressortgroupref = 0;
}

/* Adds the id to the query's columns, hidden, if it is not among them. */
static Index
reference_to(PlannerInfo *root, Expr *id)
{
	TargetEntry *column = tlist_member(id, root->processed_tlist);

	if (column == NULL)
	{
		column =
			makeTargetEntry(copyObject(id),
							(AttrNumber) (list_length(root->processed_tlist) +
										  1),
							NULL, true);
		if (root->parse->targetList != root->processed_tlist)
			root->parse->targetList = lappend(root->parse->targetList, column);
		root->processed_tlist = lappend(root->processed_tlist, column);
	}
	return assignSortGroupRef(column, root->processed_tlist);
}
