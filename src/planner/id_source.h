/*
 * id_source.h
 *		Finds the layout of an id that is plainly a column.
 */
#ifndef SNOWFLAKE_ID_SOURCE_H
#define SNOWFLAKE_ID_SOURCE_H

#include "nodes/pathnodes.h"

#include "pure/layout.h"

typedef struct IdSource
{
	bool is_known;
	Layout layout;
	bool looked_outside; /* did the answer need an outer level of the query? */
} IdSource;

extern IdSource id_source(PlannerInfo *root, Node *id, bool is_in_sublink);

#endif
