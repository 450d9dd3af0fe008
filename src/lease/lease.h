/*
 * lease.h
 *		The background worker that keeps a claim on a shard.
 */
#ifndef SNOWFLAKE_LEASE_H
#define SNOWFLAKE_LEASE_H

extern void lease_init(void);
extern PGDLLEXPORT void snowflake_lease_main(Datum arg);

#endif
