/*
 * default_layout.h
 *		Reads the layout in the default of a column or a domain.
 */
#ifndef SNOWFLAKE_DEFAULT_LAYOUT_H
#define SNOWFLAKE_DEFAULT_LAYOUT_H

#include "catalog/pg_attribute.h"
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

/* "as_of" is NULL for the present. */
extern ColumnLayout column_default_layout(Snapshot as_of,
										  Form_pg_attribute column);
extern ColumnLayout domain_default_layout(Snapshot as_of, Oid type);

#endif
