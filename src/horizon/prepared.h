/*
 * prepared.h
 *		The earliest id time of each prepared transaction.
 */
#ifndef SNOWFLAKE_PREPARED_H
#define SNOWFLAKE_PREPARED_H

#include "nodes/pg_list.h"
#include "utils/snapshot.h"

typedef struct Prepared
{
	uint64 xid; /* a full one; 0: none */
	int64 time;
	Oid database;
} Prepared;

extern void prepared_attach(void);
extern void prepared_add(int64 time);
extern int64 prepared_earliest(Snapshot snapshot, uint64 xmin);
extern List *prepared_in_database(void);

#endif
