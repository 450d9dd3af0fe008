/*
 * column_layout.h
 *		Decides which layout a column's ids have.
 */
#ifndef SNOWFLAKE_COLUMN_LAYOUT_H
#define SNOWFLAKE_COLUMN_LAYOUT_H

#include "catalog/pg_attribute.h"
#include "nodes/pathnodes.h"
#include "utils/hsearch.h"
#include "utils/snapshot.h"

#include "pure/layout.h"

typedef enum Evidence
{
	LAYOUT_NONE,
	LAYOUT_KNOWN,
	LAYOUT_UNCLEAR /* it is not constant, or the sources disagree */
} Evidence;

typedef struct ColumnLayout
{
	Evidence evidence;
	Layout layout;
	bool has_shard; /* does the default name a constant shard? */
	int32 shard;
	bool by_foreign_key;
} ColumnLayout;

/* All fields may be zero.  Look-ups that use the same one share their work. */
typedef struct LayoutSearch
{
	PlannerInfo *root;	   /* its plan comes to depend on all that we read */
	Snapshot as_of;		   /* for the defaults and keys of an earlier time */
	MemoryContext context; /* for "visited", if not the current one */
	HTAB *visited;
	int64 lookups;
} LayoutSearch;

extern ColumnLayout column_layout_in(LayoutSearch *search, Oid table,
									 const char *column);
extern ColumnLayout column_default_layout(LayoutSearch *search,
										  Form_pg_attribute column);
extern bool column_layout(Oid table, const char *column, PlannerInfo *root,
						  ColumnLayout *result);

static inline bool
layout_is_other(const ColumnLayout *has)
{
	return has->evidence == LAYOUT_UNCLEAR ||
		   (has->evidence == LAYOUT_KNOWN &&
			!layout_equal(&has->layout, &layout_presets[0].layout));
}

#endif
