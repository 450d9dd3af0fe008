/*
 * column_layout.h
 *		Decides which layout a column's ids have.
 */
#ifndef SNOWFLAKE_COLUMN_LAYOUT_H
#define SNOWFLAKE_COLUMN_LAYOUT_H

#include "catalog/default_layout.h"

/* "as_of" is NULL for the present. */
extern ColumnLayout column_layout(Snapshot as_of, Oid table,
								  const char *column);

#endif
