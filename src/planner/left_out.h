/*
 * left_out.h
 *		Fills in a layout that a call leaves out, or refuses the call.
 */
#ifndef SNOWFLAKE_LEFT_OUT_H
#define SNOWFLAKE_LEFT_OUT_H

#include "nodes/pathnodes.h"

#include "catalog/other_layout.h"

#define UNDECIDED "snowflake_internal_undecided_layout"

extern Node *left_out_fill_in(PlannerInfo *root, const FuncExpr *call);
extern List *left_out_calls(Node *expression, Oid table);
extern Node *left_out_id(const FuncExpr *call);
extern char *left_out_message(Oid function, const OtherLayout *column);
extern char *left_out_spelling(Oid function, const Layout *layout);
extern void left_out_refuse(Oid function);

#endif
