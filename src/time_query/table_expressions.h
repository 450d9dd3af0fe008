/*
 * table_expressions.h
 *		The expressions in a table's own definition, and its index keys.
 */
#ifndef SNOWFLAKE_TABLE_EXPRESSIONS_H
#define SNOWFLAKE_TABLE_EXPRESSIONS_H

#include "access/attnum.h"

extern bool table_calls(Oid table, bool with_checks, Oid function);
extern bool table_has_index_on(Oid table, AttrNumber column);

#endif
