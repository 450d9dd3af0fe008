/*
 * catalog_rows.h
 *		Reading the catalogs, as they are or as an earlier snapshot saw them.
 */
#ifndef SNOWFLAKE_CATALOG_ROWS_H
#define SNOWFLAKE_CATALOG_ROWS_H

#include "nodes/pg_list.h"
#include "utils/snapshot.h"

#define ANY_OID PG_UINT32_MAX

extern List *catalog_rows(Snapshot as_of, Oid index, Oid first, Oid second);
extern Datum catalog_field(HeapTuple row, AttrNumber field);
extern Node *catalog_tree(HeapTuple row, AttrNumber field);

#endif
