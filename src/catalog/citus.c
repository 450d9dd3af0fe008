/*
 * citus.c
 *		What Citus's catalogs say about this database and its tables.
 *
 * Citus keeps its objects in pg_catalog, where no ordinary role can plant a
 * look-alike.  So we find them by name, and need none of its headers.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/settings.h"
#include "catalog/catalog_rows.h"
#include "catalog/citus.h"

/* pg_dist_local_group, and the number that it held.  -1 is not known. */
static Oid group_catalog;
static int32 group = -1;

static void forget_group(Datum arg, Oid relation);
static Oid index_of_tables(void);
static List *rows_of(Oid table);

bool
citus_is_installed(void)
{
	return OidIsValid(index_of_tables());
}

/*
 * This node's group number, or -1 if the database has no Citus.  Citus changes
 * the number when it adds a node or promotes a clone, and then invalidates the
 * catalog that holds it.
 */
int32
citus_group(void)
{
	Relation catalog;
	SysScanDesc scan;
	HeapTuple row;

	if (group >= 0 || !citus_is_installed())
		return group;
	if (!OidIsValid(group_catalog))
		CacheRegisterRelcacheCallback(forget_group, 0);
	group_catalog =
		get_relname_relid("pg_dist_local_group", PG_CATALOG_NAMESPACE);
	catalog = relation_open(group_catalog, AccessShareLock);
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	if ((row = systable_getnext(scan)) != NULL)
		group = DatumGetInt32(catalog_field(row, 1));
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return group;
}

/* Such a table is empty.  Its rows are in shards, on this node or on others. */
bool
citus_manages(Oid table)
{
	return rows_of(table) != NIL;
}

/* The Citus tables that this transaction has locked.  We open none of them. */
List *
citus_locked_tables(void)
{
	List *locked = NIL;
	ListCell *cell;

	foreach (cell, rows_of(ANY_OID))
	{
		Oid oid = *(Oid *) GETSTRUCT((HeapTuple) lfirst(cell));
		RelationData table = {.rd_lockInfo.lockRelId = {oid, MyDatabaseId}};

		if (CheckRelationLockedByMe(&table, AccessShareLock, true))
			locked = lappend_oid(locked, oid);
	}
	return locked;
}

bool
citus_is_shard(Oid table)
{
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
						CStringGetDatum("relation_is_a_known_shard"),
						PointerGetDatum(buildoidvector(&(Oid){REGCLASSOID},
													   1)),
						ObjectIdGetDatum(PG_CATALOG_NAMESPACE));

	return OidIsValid(function) &&
		   DatumGetBool(OidFunctionCall1(function, ObjectIdGetDatum(table)));
}

/*
 * The shard's table if Citus keeps several copies of it, and else InvalidOid.
 * Model 's' has one copy.  A shard's name ends in its number.
 */
Oid
citus_replicated_table(Oid shard)
{
	Oid table = InvalidOid;

	if (!citus_is_shard(shard))
		return InvalidOid;
	SPI_connect();
	SPI_execute(psprintf("SELECT s.logicalrelid FROM pg_catalog.pg_dist_shard s JOIN pg_catalog.pg_dist_partition p ON p.logicalrelid OPERATOR(pg_catalog.=) s.logicalrelid "
						 "WHERE repmodel OPERATOR(pg_catalog.<>) 's' AND shardid OPERATOR(pg_catalog.=) %s",
						 quote_literal_cstr(strrchr(get_rel_name(shard), '_') +
											1)),
				true, 1);
	if (SPI_processed > 0)
		table = DatumGetObjectId(SPI_getbinval(SPI_tuptable->vals[0],
											   SPI_tuptable->tupdesc, 1,
											   &(bool){0}));
	SPI_finish();
	return table;
}

static void
forget_group(Datum arg, Oid relation)
{
	if (relation == group_catalog || !OidIsValid(relation))
		group = -1;
}

static Oid
index_of_tables(void)
{
	if (!settings.has_citus)
		return InvalidOid;
	return get_relname_relid("pg_dist_partition_logical_relid_index",
							 PG_CATALOG_NAMESPACE);
}

/* The table's row in pg_dist_partition, if it has one. */
static List *
rows_of(Oid table)
{
	Oid index = index_of_tables();

	return index ? catalog_rows(NULL, index, table, InvalidOid) : NIL;
}
