/*
 * column_layout.h
 *		Decides which layout a column's ids have.
 */
#ifndef SNOWFLAKE_COLUMN_LAYOUT_H
#define SNOWFLAKE_COLUMN_LAYOUT_H

#include "nodes/pathnodes.h"

#include "pure/layout.h"

typedef struct ColumnLayout
{
	Layout layout;
	bool has_shard; /* does the default name a constant shard? */
	int32 shard;
	bool by_foreign_key;
} ColumnLayout;

extern void column_layout_init(void);
extern bool column_layout(Oid table, const char *column, PlannerInfo *root,
						  ColumnLayout *result);

#endif
