/*
 * sequence_sync.h
 *		Keeps a subscription from lowering the database's mark.
 */
#ifndef SNOWFLAKE_SEQUENCE_SYNC_H
#define SNOWFLAKE_SEQUENCE_SYNC_H

extern void sequence_sync_commit(void);

#endif
