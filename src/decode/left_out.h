/*
 * left_out.h
 *		Fills in a layout that a call leaves out, or refuses the call.
 */
#ifndef SNOWFLAKE_LEFT_OUT_H
#define SNOWFLAKE_LEFT_OUT_H

#include "nodes/pathnodes.h"

extern void left_out_init(void);
extern Node *left_out_fill_in(PlannerInfo *root, const FuncExpr *call);

#endif
