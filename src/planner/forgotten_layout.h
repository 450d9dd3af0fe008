/*
 * forgotten_layout.h
 *		Finds calls that leave out the layout of a column that has another.
 */
#ifndef SNOWFLAKE_FORGOTTEN_LAYOUT_H
#define SNOWFLAKE_FORGOTTEN_LAYOUT_H

#include "planner/value_source.h"

typedef struct Forgotten
{
	char *message;
	char *detail;
	char *hint;
} Forgotten;

extern List *forgotten_layouts(Scope *scope, Node *expression);
extern void forgotten_layout_check(PlannerInfo *root, Node *expression);

#endif
