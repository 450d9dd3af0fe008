/*
 * table_expressions.h
 *		The expressions in a table's own definition.
 */
#ifndef SNOWFLAKE_TABLE_EXPRESSIONS_H
#define SNOWFLAKE_TABLE_EXPRESSIONS_H

extern bool table_calls(Oid table, bool with_checks, Oid function);

#endif
