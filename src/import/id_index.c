/*
 * id_index.c
 *		Looks up ids in a column's own index.
 *
 * This runs none of the table owner's code, checks no privilege and waits for
 * no lock.  The caller has locked the table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "import/id_index.h"

/*
 * A whole, usable btree whose first column is this bigint, or NULL.  The
 * caller closes it, and releases AccessShareLock.
 */
Relation
id_index_open(Relation table, AttrNumber column)
{
	ListCell *cell;

	if (table->rd_rel->relam != HEAP_TABLE_AM_OID ||
		table->rd_rel->relkind != RELKIND_RELATION)
		return NULL;
	foreach (cell, RelationGetIndexList(table))
	{
		Relation index;

		if (!ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			continue;
		index = try_relation_open(lfirst_oid(cell), NoLock);
		if (index != NULL && index->rd_index->indisvalid &&
			index->rd_index->indkey.values[0] == column &&
			index->rd_opfamily[0] == INTEGER_BTREE_FAM_OID &&
			index->rd_opcintype[0] == INT8OID &&
			heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
			return index;
		if (index != NULL)
			relation_close(index, NoLock);
		UnlockRelationOid(lfirst_oid(cell), AccessShareLock);
	}
	return NULL;
}

/*
 * The lowest id from "low" to "high", or with a backward scan the highest;
 * else PG_INT64_MIN, since a row may well have id -1.
 */
int64
id_index_find(Relation table, Relation index, Snapshot snapshot, int64 low,
			  int64 high, ScanDirection direction)
{
	AttrNumber column = index->rd_index->indkey.values[0];
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;
	int64 id = PG_INT64_MIN;

	ScanKeyInit(&keys[0], column, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum(low));
	ScanKeyInit(&keys[1], column, BTLessEqualStrategyNumber, F_INT8LE,
				Int64GetDatum(high));
	scan = systable_beginscan_ordered(table, index, snapshot, lengthof(keys),
									  keys);
	row =
		systable_getnext_ordered(scan, index->rd_indoption[0] & INDOPTION_DESC
										   ? -direction
										   : direction);
	if (row != NULL)
		id = DatumGetInt64(heap_getattr(row, column, RelationGetDescr(table),
										&(bool){0}));
	systable_endscan_ordered(scan);
	return id;
}
