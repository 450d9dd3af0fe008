/*
 * catalog_rows.c
 *		Reading the catalogs, as they are or as an earlier snapshot saw them.
 *
 * We never open a user's table, so we need no privilege and wait for no lock.
 * In return, anything may be dropped while we look.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/catalog_rows.h"

/*
 * Copies of the rows that have these OIDs or column numbers in the index's
 * first two columns.  "first" may be ANY_OID, "second" InvalidOid for any, and
 * "as_of" NULL for the present.
 */
List *
catalog_rows(Snapshot as_of, Oid index, Oid first, Oid second)
{
	HeapTuple row = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));
	Form_pg_index form = (Form_pg_index) GETSTRUCT(row);
	Relation catalog = relation_open(form->indrelid, AccessShareLock);
	int count = first == ANY_OID ? 0 : OidIsValid(second) ? 2 : 1;
	List *rows = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;

	for (int i = 0; i < count; i++)
		ScanKeyInit(&keys[i], form->indkey.values[i], BTEqualStrategyNumber,
					TupleDescAttr(RelationGetDescr(catalog),
								  form->indkey.values[i] - 1)
								->attlen == 2
						? F_INT2EQ
						: F_OIDEQ,
					ObjectIdGetDatum(i == 0 ? first : second));
	scan = systable_beginscan(catalog, index, true, as_of, count, keys);
	while ((row = systable_getnext(scan)) != NULL)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return rows;
}

/* A field of such a row, or 0 if it is null. */
Datum
catalog_field(HeapTuple row, AttrNumber field)
{
	Relation catalog = relation_open(row->t_tableOid, AccessShareLock);
	Datum value =
		heap_getattr(row, field, RelationGetDescr(catalog), &(bool){0});

	relation_close(catalog, AccessShareLock);
	return value;
}

/* The expression in such a field, or NULL. */
Node *
catalog_tree(HeapTuple row, AttrNumber field)
{
	Datum tree = catalog_field(row, field);

	return tree == 0 ? NULL : stringToNode(TextDatumGetCString(tree));
}
