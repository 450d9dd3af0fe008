/*
 * loose_calls.h
 *		Left-out layouts in what a utility statement evaluates itself.
 */
#ifndef SNOWFLAKE_LOOSE_CALLS_H
#define SNOWFLAKE_LOOSE_CALLS_H

#include "nodes/parsenodes.h"

extern void loose_calls_check(Node *statement, const char *source);

#endif
