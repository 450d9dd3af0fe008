/*
 * partition_bounds.c
 *		The bounds of a table's partitions as numbers, which SQL cannot get.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "nodes/parsenodes.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "common/result_row.h"

PG_FUNCTION_INFO_V1(snowflake_internal_partition_bounds);

static void add_partition(FunctionCallInfo fcinfo, Oid partition);
static Datum bound_value(Oid parent, List *datums, bool *unbounded);

/*
 * This takes no lock, so that monitoring never waits.  The table may therefore
 * have been dropped.
 */
Datum
snowflake_internal_partition_bounds(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (!SearchSysCacheExists1(RELOID, PG_GETARG_DATUM(0)))
		return (Datum) 0;
	foreach (cell, find_inheritance_children(PG_GETARG_OID(0), NoLock))
		add_partition(fcinfo, lfirst_oid(cell));
	return (Datum) 0;
}

/* Leaves out the default partition, and one that has just been detached. */
static void
add_partition(FunctionCallInfo fcinfo, Oid partition)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(partition));
	Datum values[3] = {ObjectIdGetDatum(partition)};
	bool nulls[3] = {0};
	bool detached = true;
	Datum stored = row ? SysCacheGetAttr(RELOID, row,
										 Anum_pg_class_relpartbound, &detached)
					   : 0;
	PartitionBoundSpec *bounds =
		detached ? NULL : stringToNode(TextDatumGetCString(stored));

	if (bounds == NULL || bounds->lowerdatums == NIL)
		return;
	values[1] = bound_value(PG_GETARG_OID(0), bounds->lowerdatums, &nulls[1]);
	values[2] = bound_value(PG_GETARG_OID(0), bounds->upperdatums, &nulls[2]);
	result_add_row(fcinfo, values, nulls);
}

/* Refuses other types than bigint, whose datums may be memory addresses. */
static Datum
bound_value(Oid parent, List *datums, bool *unbounded)
{
	Const *value = (Const *) linitial_node(PartitionRangeDatum, datums)->value;

	*unbounded = value == NULL;
	if (list_length(datums) != 1 ||
		(value != NULL && (value->constlen != sizeof(int64) ||
						   !IsBinaryCoercible(value->consttype, INT8OID))))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not partitioned by range on one bigint column",
					   get_rel_name(parent)),
				errhint("Create the table with PARTITION BY RANGE (id)."));
	return *unbounded ? (Datum) 0 : value->constvalue;
}
