/*
 * full_xid.h
 *		Transaction ids of 64 bits, which can be kept for any length of time.
 */
#ifndef SNOWFLAKE_FULL_XID_H
#define SNOWFLAKE_FULL_XID_H

#include "access/transam.h"
#include "utils/snapmgr.h"

/* The xid must be a recent one, such as a snapshot's or a running one. */
static inline uint64
full_xid(TransactionId xid)
{
	uint64 next = ReadNextFullTransactionId().value;

	return next - (uint32) ((uint32) next - xid);
}

/* Had the transaction ended for this snapshot, whose full xmin is given? */
static inline bool
snapshot_has(Snapshot snapshot, uint64 xmin, uint64 xid)
{
	return xid < xmin || !XidInMVCCSnapshot((TransactionId) xid, snapshot);
}

#endif
