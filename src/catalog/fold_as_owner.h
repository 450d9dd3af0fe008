/*
 * fold_as_owner.h
 *		Evaluates a part of a table's definition, whoever is asking.
 */
#ifndef SNOWFLAKE_FOLD_AS_OWNER_H
#define SNOWFLAKE_FOLD_AS_OWNER_H

#include "nodes/primnodes.h"

extern Const *fold_as_owner(Node *expression, Oid table);

#endif
