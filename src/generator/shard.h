/*
 * shard.h
 *		Which shard a call draws from.
 */
#ifndef SNOWFLAKE_SHARD_H
#define SNOWFLAKE_SHARD_H

#include "pure/layout.h"
#include "state/claim.h"

/* What a call without a shard argument requests.  No int32 is this. */
#define OWN_SHARD PG_INT64_MIN

extern int32 shard_find(const Layout *layout, int64 requested,
						const Claim *claim);
extern int32 shard_require(const Layout *layout, int64 requested,
						   const Claim *claim);

#endif
