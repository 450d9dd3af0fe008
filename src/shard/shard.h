/*
 * shard.h
 *		Which shard a call draws from.
 */
#ifndef SNOWFLAKE_SHARD_H
#define SNOWFLAKE_SHARD_H

#include "fmgr.h"

#include "pure/layout.h"
#include "common/settings.h"
#include "state/claim.h"

/* What a call without a shard argument requests.  No int32 is this. */
#define OWN_SHARD PG_INT64_MIN

extern int32 shard_work_out(const Layout *layout, int64 requested,
							const Claim *claim, bool is_required);

/* The shard that argument n of a function requests. */
static inline int64
shard_argument(FunctionCallInfo fcinfo, int n)
{
	return n >= PG_NARGS() || PG_ARGISNULL(n) ? OWN_SHARD : PG_GETARG_INT32(n);
}

/* Returns the shard, or -1 if the call has none. */
static inline int32
shard_find(const Layout *layout, int64 requested, const Claim *claim)
{
	/* This runs for each id, so the usual case is answered here. */
	if (requested == OWN_SHARD && settings.shard_source == SOURCE_SETTING &&
		settings.datacenter_id < 0 && !settings.shard_is_shared &&
		(uint64) settings.shard_id >> layout->shard_bits == 0)
		return settings.shard_id;
	return shard_work_out(layout, requested, claim, false);
}

/* Is this a call whose shard snowflake_set_shard() would change? */
static inline bool
shard_is_settable(const Layout *layout, int64 requested)
{
	return requested == OWN_SHARD && layout->shard_bits > 0 &&
		   settings.shard_source == SOURCE_SETTING;
}

#endif
