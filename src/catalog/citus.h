/*
 * citus.h
 *		What Citus's catalogs say about this database and its tables.
 */
#ifndef SNOWFLAKE_CITUS_H
#define SNOWFLAKE_CITUS_H

#include "nodes/pg_list.h"

extern bool citus_is_installed(void);
extern int32 citus_group(void);
extern bool citus_manages(Oid table);
extern List *citus_locked_tables(void);
extern bool citus_is_shard(Oid table);
extern Oid citus_replicated_table(Oid shard);

#endif
