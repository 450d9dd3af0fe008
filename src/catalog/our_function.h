/*
 * our_function.h
 *		Recognizes and builds calls of our functions in expression trees.
 *
 * A function is known by its C symbol, which survives a change of its name or
 * schema.
 */
#ifndef SNOWFLAKE_OUR_FUNCTION_H
#define SNOWFLAKE_OUR_FUNCTION_H

#include "access/htup.h"
#include "nodes/primnodes.h"

#include "pure/layout.h"

extern void our_function_init(void);
extern Oid extension_schema(const char *name, char **version);
extern const char *our_function_symbol(Oid function);
extern bool is_call_of(const Node *node, const char *symbol);
extern Node *call_argument(const FuncExpr *call, int position);
extern Const *layout_constant(Oid type, const Layout *layout);
extern Oid function_beside(Oid other, const char *name, const Oid *types,
						   int count);
extern Var *column_in(Node *argument);
extern Node *without_casts(Node *node);
extern char *function_text(HeapTuple row, AttrNumber field);

#endif
