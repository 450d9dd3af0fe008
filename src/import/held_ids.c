/*
 * held_ids.c
 *		Tells whether a table, with its partitions or children, holds an id.
 *
 * This ignores row security, and counts every row that VACUUM would keep.  Any
 * narrower view could miss both versions of a row that is being updated.  A
 * table with an index on the column is asked for each id, and any other is
 * read once.  Rows that are stored after held_ids_read() may be missed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/citus.h"
#include "import/held_ids.h"
#include "import/id_index.h"

/* Reading a page costs less than this many looks into an index. */
#define LOOKS_A_PAGE 32

typedef struct Indexed
{
	Oid table;
	Oid index;
	AttrNumber column;
	int64 low; /* it has no id outside these */
	int64 high;
} Indexed;

struct HeldIds
{
	List *indexed;
	int64 pages; /* of those tables */
	int64 looks;
	int64 *sorted; /* the ids of the other tables */
	Size count;
	Size room;
};

static void check_readable(Oid table);
static void check_uncompressed(Oid table);
static void add_table(HeldIds *held, Relation table, AttrNumber column,
					  bool is_alone);
static void read_indexed(HeldIds *held);
static void read_ids(HeldIds *held, Relation table, AttrNumber column);
static int64 find(Relation table, Relation index, int64 low, int64 high,
				  ScanDirection direction);
static int compare_ids(const void *a, const void *b);

HeldIds *
held_ids_read(Oid root, const char *column)
{
	HeldIds *held = palloc(sizeof(HeldIds));
	List *tables;
	ListCell *cell;

	*held = (HeldIds){.sorted = palloc(sizeof(int64)), .room = 1};
	LockRelationOid(root, AccessShareLock);
	tables = find_all_inheritors(root, AccessShareLock, NULL);
	foreach (cell, tables)
		check_readable(lfirst_oid(cell));
	if ((list_length(tables) > 1 || has_superclass(root)) &&
		OidIsValid(get_extension_oid("timescaledb", true)))
		check_uncompressed(root);
	foreach (cell, tables)
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);

		if (table->rd_rel->relkind == RELKIND_RELATION &&
			!RELATION_IS_OTHER_TEMP(table))
			add_table(held, table, get_attnum(lfirst_oid(cell), column),
					  list_length(tables) == 1);
		relation_close(table, NoLock);
	}
	qsort(held->sorted, held->count, sizeof(int64), compare_ids);
	return held;
}

bool
held_ids_contain(HeldIds *held, int64 id)
{
	ListCell *cell;
	bool found;

	/* With hash partitions, each id is looked for in all of them. */
	if (list_length(held->indexed) > 1 && held->pages < maintenance_work_mem &&
		held->looks > held->pages * LOOKS_A_PAGE)
		read_indexed(held);
	found = bsearch(&id, held->sorted, held->count, sizeof(int64),
					compare_ids) != NULL;

	foreach (cell, held->indexed)
	{
		Indexed *one = lfirst(cell);
		Relation table;
		Relation index;

		if (found || id < one->low || id > one->high)
			continue;
		held->looks++;
		table = relation_open(one->table, AccessShareLock);
		index = index_open(one->index, AccessShareLock);
		found = find(table, index, id, id, ForwardScanDirection) >= 0;
		index_close(index, NoLock);
		relation_close(table, NoLock);
	}
	return found;
}

/*
 * While ALTER TABLE copies a table into one with the name below, the rows do
 * not match the table's definition.
 */
static void
check_readable(Oid table)
{
	if (get_rel_relkind(table) == RELKIND_FOREIGN_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot see which ids foreign table \"%s\" holds",
					   get_rel_name(table)),
				errhint("Import its rows on the server that stores them."));
	if (citus_manages(table) || citus_is_shard(table))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot see which ids Citus table \"%s\" holds",
					   get_rel_name(table)),
				errhint("Import the rows before you distribute the table, or run undistribute_table() first."));
	if (OidIsValid(get_relname_relid(psprintf("pg_temp_%u", table),
									 get_rel_namespace(table))))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot see which ids table \"%s\" holds while it is being rewritten",
					   get_rel_name(table)),
				errhint("Alter the table first, and then set the ids with UPDATE."));
}

/* TimescaleDB moves the rows of a compressed chunk to a table of another
 * shape. */
static void
check_uncompressed(Oid table)
{
	SPI_connect();
	PushActiveSnapshot(GetLatestSnapshot());
	SPI_execute(psprintf("SELECT FROM timescaledb_information.chunks WHERE is_compressed AND "
						 "(%s, %s) IN ((hypertable_schema, hypertable_name), (chunk_schema, chunk_name))",
						 quote_literal_cstr(get_namespace_name(get_rel_namespace(table))),
						 quote_literal_cstr(get_rel_name(table))),
				true, 1);
	if (SPI_processed > 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot see which ids the compressed chunks of \"%s\" hold",
					   get_rel_name(table)),
				errhint("Import the rows before you compress the table, or run decompress_chunk() on each chunk first."));
	PopActiveSnapshot();
	SPI_finish();
}

static void
add_table(HeldIds *held, Relation table, AttrNumber column, bool is_alone)
{
	Relation index = id_index_open(table, column);
	Indexed *one;

	if (index == NULL)
	{
		read_ids(held, table, column);
		return;
	}
	one = palloc(sizeof(Indexed));
	*one = (Indexed){RelationGetRelid(table), RelationGetRelid(index), column,
					 0, PG_INT64_MAX};
	if (!is_alone)
	{
		one->low = find(table, index, 0, one->high, ForwardScanDirection);
		one->high = find(table, index, 0, one->high, BackwardScanDirection);
		held->pages += RelationGetNumberOfBlocks(table);
	}
	held->indexed = lappend(held->indexed, one);
	index_close(index, NoLock);
}

/* This works on a copy, since a caller may catch an error and carry on. */
static void
read_indexed(HeldIds *held)
{
	HeldIds all = {.count = held->count, .room = held->room};
	ListCell *cell;

	all.sorted = MemoryContextAllocHuge(GetMemoryChunkContext(held),
										all.room * sizeof(int64));
	memcpy(all.sorted, held->sorted, all.count * sizeof(int64));
	foreach (cell, held->indexed)
	{
		Indexed *one = lfirst(cell);
		Relation table = relation_open(one->table, AccessShareLock);

		read_ids(&all, table, one->column);
		relation_close(table, NoLock);
	}
	qsort(all.sorted, all.count, sizeof(int64), compare_ids);
	*held = all;
}

static void
read_ids(HeldIds *held, Relation table, AttrNumber column)
{
	SnapshotData kept;
	SysScanDesc scan;
	HeapTuple row;

	InitNonVacuumableSnapshot(kept, GlobalVisTestFor(table));
	scan = systable_beginscan(table, InvalidOid, false, &kept, 0, NULL);
	while ((row = systable_getnext(scan)) != NULL)
	{
		bool is_null;
		Datum id =
			heap_getattr(row, column, RelationGetDescr(table), &is_null);

		CHECK_FOR_INTERRUPTS();
		if (is_null)
			continue;
		if (held->count == held->room)
			held->sorted =
				repalloc_huge(held->sorted, (held->room *= 2) * sizeof(int64));
		held->sorted[held->count++] = DatumGetInt64(id);
	}
	systable_endscan(scan);
}

static int64
find(Relation table, Relation index, int64 low, int64 high,
	 ScanDirection direction)
{
	SnapshotData kept;

	InitNonVacuumableSnapshot(kept, GlobalVisTestFor(table));
	return id_index_find(table, index, &kept, low, high, direction);
}

static int
compare_ids(const void *a, const void *b)
{
	int64 x = *(const int64 *) a;
	int64 y = *(const int64 *) b;

	return (x > y) - (x < y);
}
