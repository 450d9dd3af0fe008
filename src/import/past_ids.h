/*
 * past_ids.h
 *		Ids for past times, which a table does not hold.
 */
#ifndef SNOWFLAKE_PAST_IDS_H
#define SNOWFLAKE_PAST_IDS_H

#include "pure/layout.h"

typedef struct Import Import;

extern Import *past_ids_begin(Oid root, const char *column,
							  const Layout *layout);
extern int64 past_ids_next(Import *import, int64 requested, int64 time);

#endif
