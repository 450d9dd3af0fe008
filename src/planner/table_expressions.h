/*
 * table_expressions.h
 *		The expressions in a table's own definition, and its index keys.
 */
#ifndef SNOWFLAKE_TABLE_EXPRESSIONS_H
#define SNOWFLAKE_TABLE_EXPRESSIONS_H

#include "utils/relcache.h"

/* Index expressions and predicates, and the partition key, always count. */
#define WITH_CHECKS (1 << 0)
#define WITH_GENERATED (1 << 1)

extern List *table_expressions(Relation table, int with);
extern bool table_calls(Oid table, int with, Oid function);
extern bool table_has_index_on(Oid table, AttrNumber column);

#endif
