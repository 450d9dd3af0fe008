/*
 * misreadings.h
 *		Finds what in a table's definition reads ids in the wrong layout.
 */
#ifndef SNOWFLAKE_MISREADINGS_H
#define SNOWFLAKE_MISREADINGS_H

#include "catalog/other_layout.h"

typedef struct Misreading
{
	int sqlstate;
	char *message;
	char *hint;
} Misreading;

extern List *misreadings(Oid table, Snapshot as_of);

#endif
