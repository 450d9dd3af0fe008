/*
 * column_layout.h
 *		Decides which layout a column's ids have.
 */
#ifndef SNOWFLAKE_COLUMN_LAYOUT_H
#define SNOWFLAKE_COLUMN_LAYOUT_H

#include "utils/hsearch.h"

#include "catalog/default_layout.h"

/* All fields may be zero.  Look-ups that use the same one share their work. */
typedef struct LayoutSearch
{
	Snapshot as_of;		   /* for the defaults and keys of an earlier time */
	MemoryContext context; /* for "visited", if not the current one */
	HTAB *visited;
	int64 lookups;
} LayoutSearch;

extern ColumnLayout column_layout_in(LayoutSearch *search, Oid table,
									 const char *column);
extern bool column_layout(Oid table, const char *column, ColumnLayout *result);

#endif
