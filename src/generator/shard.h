/*
 * shard.h
 *		Which shard a call draws from.
 */
#ifndef SNOWFLAKE_SHARD_H
#define SNOWFLAKE_SHARD_H

#include "claim.h"
#include "layout.h"

/* For "named", when a call names no shard.  No int32 is this. */
#define OWN_SHARD PG_INT64_MIN

extern int32 shard_find(const Layout *layout, int64 named, const Claim *claim);
extern int32 shard_require(const Layout *layout, int64 named,
						   const Claim *claim);

#endif
