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

typedef struct Search
{
	Snapshot as_of;
	List *visited; /* of Form_pg_attribute; foreign keys can form cycles */
} Search;

static ColumnLayout visit(Search *search, Oid table, const char *name);
static ColumnLayout follow_parents(Search *search, Form_pg_attribute column);
static ColumnLayout follow_keys(Search *search, Form_pg_attribute column);
static void merge(ColumnLayout *into, ColumnLayout other);

ColumnLayout
column_layout(Snapshot as_of, Oid table, const char *column)
{
	return visit(&(Search){as_of}, table, column);
}

/* A column that was reached before has given its evidence already. */
static ColumnLayout
visit(Search *search, Oid table, const char *name)
{
	HeapTuple row = name ? SearchSysCacheCopyAttName(table, name) : NULL;
	ColumnLayout has = {LAYOUT_NONE};
	Form_pg_attribute column;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (row == NULL)
		return has;
	column = (Form_pg_attribute) GETSTRUCT(row);
	foreach (cell, search->visited)
	{
		Form_pg_attribute seen = lfirst(cell);

		if (seen->attrelid == table && seen->attnum == column->attnum)
			return has;
	}
	search->visited = lappend(search->visited, column);

	has = column_default_layout(search->as_of, column);
	if (has.evidence == LAYOUT_NONE && column->attinhcount > 0)
		has = follow_parents(search, column);
	return has.evidence == LAYOUT_NONE ? follow_keys(search, column) : has;
}

static ColumnLayout
follow_parents(Search *search, Form_pg_attribute column)
{
	ColumnLayout has = {LAYOUT_NONE};
	ListCell *cell;

	foreach (cell, catalog_rows(search->as_of, InheritsRelidSeqnoIndexId,
								column->attrelid, InvalidOid))
	{
		Oid parent =
			((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent;

		merge(&has, visit(search, parent, NameStr(column->attname)));
	}
	return has;
}

static ColumnLayout
follow_keys(Search *search, Form_pg_attribute column)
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
								  get_attname(key->confrelid, to[i], true)));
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
