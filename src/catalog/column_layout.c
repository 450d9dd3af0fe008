/*
 * column_layout.c
 *		Decides which layout a column's ids have.
 *
 * The first of these that gives any evidence counts:
 *
 * 1. The column's default, or else its domain's, if it calls the generator.
 * 2. The columns that it inherits, as a partition or a child.
 * 3. The columns that it refers to by foreign key.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/catalog_rows.h"
#include "catalog/column_layout.h"

/*
 * Foreign keys can form cycles.  An answer that met a column still under way
 * lacks that column's evidence, and so holds for the current look-up alone.
 */
typedef struct Visit
{
	Oid key[2]; /* the table, and the column's number */
	int64 lookup;
	bool is_final;
	ColumnLayout has;
} Visit;

static ColumnLayout visit(LayoutSearch *search, Oid table, const char *name,
						  bool *is_final);
static ColumnLayout follow_parents(LayoutSearch *search,
								   Form_pg_attribute column, bool *is_final);
static ColumnLayout follow_keys(LayoutSearch *search, Form_pg_attribute column,
								bool *is_final);
static void merge(ColumnLayout *into, ColumnLayout other);

ColumnLayout
column_layout_in(LayoutSearch *search, Oid table, const char *column)
{
	search->lookups++;
	return visit(search, table, column, &(bool){true});
}

/* Returns false unless the column exists and has one layout. */
bool
column_layout(Oid table, const char *column, ColumnLayout *result)
{
	*result = column_layout_in(&(LayoutSearch){0}, table, column);
	return result->evidence == LAYOUT_KNOWN;
}

static ColumnLayout
visit(LayoutSearch *search, Oid table, const char *name, bool *is_final)
{
	HeapTuple row = name ? SearchSysCacheCopyAttName(table, name) : NULL;
	Form_pg_attribute column;
	ColumnLayout has = {LAYOUT_NONE};
	Visit *entry;
	bool found;
	bool is_whole = true;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (row == NULL)
		return has;
	column = (Form_pg_attribute) GETSTRUCT(row);
	has = column_default_layout(search->as_of, column);
	if (has.evidence != LAYOUT_NONE)
		return has;

	if (search->visited == NULL)
		search->visited =
			hash_create("snowflake columns", 16,
						&(HASHCTL){.keysize = sizeof(entry->key),
								   .entrysize = sizeof(Visit),
								   .hcxt = search->context
											   ? search->context
											   : CurrentMemoryContext},
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	entry = hash_search(search->visited, (Oid[]){table, column->attnum},
						HASH_ENTER, &found);
	if (!found || (!entry->is_final && entry->lookup != search->lookups))
	{
		*entry = (Visit){{table, column->attnum}, search->lookups};
		if (column->attinhcount > 0)
			has = follow_parents(search, column, &is_whole);
		if (has.evidence == LAYOUT_NONE)
			has = follow_keys(search, column, &is_whole);
		entry->has = has;
		entry->is_final = is_whole;
	}
	*is_final &= entry->is_final;
	return entry->has;
}

static ColumnLayout
follow_parents(LayoutSearch *search, Form_pg_attribute column, bool *is_final)
{
	ColumnLayout has = {LAYOUT_NONE};
	ListCell *cell;

	foreach (cell, catalog_rows(search->as_of, InheritsRelidSeqnoIndexId,
								column->attrelid, InvalidOid))
	{
		Oid parent =
			((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent;

		merge(&has, visit(search, parent, NameStr(column->attname), is_final));
	}
	return has;
}

static ColumnLayout
follow_keys(LayoutSearch *search, Form_pg_attribute column, bool *is_final)
{
	ColumnLayout has = {LAYOUT_NONE};
	ListCell *cell;

	foreach (cell, catalog_rows(search->as_of, ConstraintRelidTypidNameIndexId,
								column->attrelid, InvalidOid))
	{
		HeapTuple row = lfirst(cell);
		Form_pg_constraint key = (Form_pg_constraint) GETSTRUCT(row);
		AttrNumber from[INDEX_MAX_KEYS];
		AttrNumber to[INDEX_MAX_KEYS];
		int count;

		/* The copies of a key that are made for partitions add nothing. */
		if (key->contype != CONSTRAINT_FOREIGN || OidIsValid(key->conparentid))
			continue;
		DeconstructFkConstraintRow(row, &count, from, to, NULL, NULL, NULL,
								   NULL, NULL);
		for (int i = 0; i < count; i++)
			if (from[i] == column->attnum)
				merge(&has, visit(search, key->confrelid,
								  get_attname(key->confrelid, to[i], true),
								  is_final));
	}
	has.by_foreign_key = true;
	return has;
}

static void
merge(ColumnLayout *into, ColumnLayout other)
{
	if (other.evidence == LAYOUT_NONE)
		return;
	if (into->evidence == LAYOUT_NONE)
		*into = other;
	if (other.evidence == LAYOUT_UNCLEAR ||
		!layout_equal(&into->layout, &other.layout))
		into->evidence = LAYOUT_UNCLEAR;
	if (!other.has_shard || other.shard != into->shard)
		into->has_shard = false;
}
