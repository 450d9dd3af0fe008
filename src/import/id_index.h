/*
 * id_index.h
 *		Looks up ids in a column's own index.
 */
#ifndef SNOWFLAKE_ID_INDEX_H
#define SNOWFLAKE_ID_INDEX_H

#include "access/sdir.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

extern Relation id_index_open(Relation table, AttrNumber column);
extern int64 id_index_find(Relation table, Relation index, Snapshot snapshot,
						   int64 low, int64 high, ScanDirection direction);

#endif
