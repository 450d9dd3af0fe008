/*
 * partition_bounds.c
 *		The bounds of a table's partitions as numbers, which SQL has only as
 *text.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "common/result_row.h"

PG_FUNCTION_INFO_V1(snowflake_internal_partition_bounds);

static void add_partition(FunctionCallInfo fcinfo, Oid partition);
static Datum bound_value(List *datums, bool *unbounded);

/* No rows unless the table is partitioned by range on one bigint. */
Datum
snowflake_internal_partition_bounds(PG_FUNCTION_ARGS)
{
	Relation parent = try_relation_open(PG_GETARG_OID(0), AccessShareLock);
	PartitionKey key;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (parent == NULL)
		PG_RETURN_VOID();

	key = RelationGetPartitionKey(parent);
	if (key != NULL && key->strategy == PARTITION_STRATEGY_RANGE &&
		key->partnatts == 1 && key->partopcintype[0] == INT8OID)
	{
		List *partitions = find_inheritance_children(PG_GETARG_OID(0), NoLock);

		foreach (cell, partitions)
			add_partition(fcinfo, lfirst_oid(cell));
	}
	relation_close(parent, AccessShareLock);
	PG_RETURN_VOID();
}

/* Leaves out the default partition, and one that has just been detached. */
static void
add_partition(FunctionCallInfo fcinfo, Oid partition)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(partition));
	Datum values[3] = {ObjectIdGetDatum(partition)};
	bool nulls[3] = {0};
	PartitionBoundSpec *bounds;
	Datum stored;
	bool detached;

	if (!HeapTupleIsValid(tuple))
		return;
	stored =
		SysCacheGetAttr(RELOID, tuple, Anum_pg_class_relpartbound, &detached);
	bounds = detached ? NULL : stringToNode(TextDatumGetCString(stored));
	ReleaseSysCache(tuple);
	if (bounds == NULL || bounds->is_default)
		return;

	values[1] = bound_value(bounds->lowerdatums, &nulls[1]);
	values[2] = bound_value(bounds->upperdatums, &nulls[2]);
	result_add_row(fcinfo, values, nulls);
}

static Datum
bound_value(List *datums, bool *unbounded)
{
	PartitionRangeDatum *bound = linitial_node(PartitionRangeDatum, datums);

	*unbounded = bound->kind != PARTITION_RANGE_DATUM_VALUE;
	return *unbounded ? (Datum) 0 : castNode(Const, bound->value)->constvalue;
}
