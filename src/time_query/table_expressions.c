/*
 * table_expressions.c
 *		Finds calls of snowflake_timestamp() in a table's own definition.
 *
 * The caller has locked the table.  We look at no other, not even its
 * partitions, so the cost does not depend on how many there are.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_partitioned_table.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/our_function.h"
#include "time_query/table_expressions.h"

static List *add_stored(List *expressions, int cache, Oid key,
						AttrNumber field);

/* Is there one in an index, or in the partition key? */
bool
table_calls_decoder(Oid table)
{
	Relation relation = relation_open(table, NoLock);
	List *expressions = NIL;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(relation))
	{
		expressions = add_stored(expressions, INDEXRELID, lfirst_oid(cell),
								 Anum_pg_index_indexprs);
		expressions = add_stored(expressions, INDEXRELID, lfirst_oid(cell),
								 Anum_pg_index_indpred);
	}
	if (relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		expressions = add_stored(expressions, PARTRELID, table,
								 Anum_pg_partitioned_table_partexprs);
	relation_close(relation, NoLock);
	return calls_decoder((Node *) expressions, NULL);
}

bool
calls_decoder(Node *node, void *context)
{
	return node != NULL && (is_call_of(node, "snowflake_timestamp") ||
							expression_tree_walker(node, calls_decoder, NULL));
}

/* An index may have been dropped concurrently. */
static List *
add_stored(List *expressions, int cache, Oid key, AttrNumber field)
{
	HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(key));
	Datum tree;
	bool is_null;

	if (row == NULL)
		return expressions;
	tree = SysCacheGetAttr(cache, row, field, &is_null);
	if (!is_null)
		expressions =
			lappend(expressions, stringToNode(TextDatumGetCString(tree)));
	ReleaseSysCache(row);
	return expressions;
}
