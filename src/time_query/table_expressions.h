/*
 * table_expressions.h
 *		Finds calls of snowflake_timestamp() in a table's own definition.
 */
#ifndef SNOWFLAKE_TABLE_EXPRESSIONS_H
#define SNOWFLAKE_TABLE_EXPRESSIONS_H

#include "nodes/nodes.h"

extern bool table_calls_decoder(Oid table);
extern bool calls_decoder(Node *node, void *context);

#endif
