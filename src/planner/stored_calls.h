/*
 * stored_calls.h
 *		Finds left-out layouts in the definition of a table with another layout.
 */
#ifndef SNOWFLAKE_STORED_CALLS_H
#define SNOWFLAKE_STORED_CALLS_H

#include "catalog/other_layout.h"

typedef struct StoredCall
{
	char *message;
	char *hint;
} StoredCall;

extern List *stored_calls_misreading(Oid table, Snapshot as_of);

#endif
