/*
 * stored_ids.c
 *		Looks for odd ids in a column, for snowflake_check().
 *
 * This runs none of the table owner's code, and waits for no lock.  The layout
 * is the column's own, so that a monitoring role, which needs no right to the
 * table, cannot ask about any other values.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "common/clock.h"
#include "common/settings.h"
#include "catalog/column_layout.h"
#include "import/id_index.h"

/* How many rows we read of a table that has no index on the column. */
#define SAMPLE_ROWS 1000

PG_FUNCTION_INFO_V1(snowflake_internal_time_ahead);
PG_FUNCTION_INFO_V1(snowflake_internal_has_timeless);

static int64 find_id(Oid oid, const char *column, int64 low, int64 high);
static bool may_look_at(Relation table);
static int64 find_in_sample(Relation table, AttrNumber column, int64 low,
							int64 high);

/* The time of an id that is well ahead of the clock, or NULL. */
Datum
snowflake_internal_time_ahead(PG_FUNCTION_ARGS)
{
	const char *column = NameStr(*PG_GETARG_NAME(1));
	int64 time = clock_now() + settings_healthy_lead() + NOTABLE_DRIFT;
	ColumnLayout has = column_layout(NULL, PG_GETARG_OID(0), column);
	int64 id;

	if (has.evidence != LAYOUT_KNOWN ||
		(id = layout_max_id(&has.layout, time)) == PG_INT64_MAX ||
		(id = find_id(PG_GETARG_OID(0), column, id + 1, PG_INT64_MAX)) < 0)
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(time_to_timestamp(layout_time(&has.layout, id)));
}

/* Has the column a negative id, or one from a counter? */
Datum
snowflake_internal_has_timeless(PG_FUNCTION_ARGS)
{
	const char *column = NameStr(*PG_GETARG_NAME(1));
	ColumnLayout has = column_layout(NULL, PG_GETARG_OID(0), column);

	PG_RETURN_BOOL(has.evidence == LAYOUT_KNOWN &&
				   find_id(PG_GETARG_OID(0), column, PG_INT64_MIN,
						   layout_counters_end(&has.layout) - 1) >
					   PG_INT64_MIN);
}

/* The highest id from "low" to "high" that we can find, or PG_INT64_MIN. */
static int64
find_id(Oid oid, const char *column, int64 low, int64 high)
{
	Relation table;
	int64 id = PG_INT64_MIN;

	if (!ConditionalLockRelationOid(oid, AccessShareLock))
		return id;
	table = try_relation_open(oid, NoLock);
	if (table != NULL && may_look_at(table))
	{
		AttrNumber number = get_attnum(oid, column);
		Relation index = id_index_open(table, number);

		if (index != NULL)
		{
			id = id_index_find(table, index, GetActiveSnapshot(), low, high,
							   BackwardScanDirection);
			index_close(index, AccessShareLock);
		}
		else if (IsBinaryCoercible(get_atttype(oid, number), INT8OID))
			id = find_in_sample(table, number, low, high);
	}
	if (table != NULL)
		relation_close(table, NoLock);
	UnlockRelationOid(oid, AccessShareLock);
	return id;
}

static bool
may_look_at(Relation table)
{
	Oid oid = RelationGetRelid(table);

	if (table->rd_rel->relam != HEAP_TABLE_AM_OID ||
		table->rd_rel->relkind != RELKIND_RELATION ||
		RELATION_IS_OTHER_TEMP(table) ||
		(RecoveryInProgress() && !RelationIsPermanent(table)))
		return false;
	return has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
		   (pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
			check_enable_rls(oid, InvalidOid, true) != RLS_ENABLED);
}

static int64
find_in_sample(Relation table, AttrNumber column, int64 low, int64 high)
{
	SysScanDesc scan = systable_beginscan(table, InvalidOid, false,
										  GetActiveSnapshot(), 0, NULL);
	int64 highest = PG_INT64_MIN;
	HeapTuple row;

	for (int i = 0; i < SAMPLE_ROWS && (row = systable_getnext(scan)); i++)
	{
		bool is_null;
		Datum id =
			heap_getattr(row, column, RelationGetDescr(table), &is_null);

		if (!is_null && DatumGetInt64(id) >= low && DatumGetInt64(id) <= high)
			highest = Max(highest, DatumGetInt64(id));
	}
	systable_endscan(scan);
	return highest;
}
