/*
 * settings.h
 *		The generator's settings.
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#include "utils/guc.h"

#include "pure/cursor.h"
#include "pure/shard_list.h"

#define SHARD_SETTING "snowflake.shard_id"

#define STANDARD_SHARD_BITS 10
#define STANDARD_WORKER_BITS 5

/* Ids this many ms ahead of the clock are worth a warning under any policy. */
#define NOTABLE_DRIFT 60000

typedef enum ShardSource
{
	SOURCE_SETTING,
	SOURCE_HOSTNAME,
	SOURCE_IP,
	SOURCE_LEASE,
	SOURCE_CITUS
} ShardSource;

typedef enum OnCopy
{
	ON_COPY_WARN,
	ON_COPY_REFUSE,
	ON_COPY_ALLOW
} OnCopy;

typedef struct Settings
{
	ClockPolicy clock;
	int max_leap; /* seconds; -1: off */
	int shard_source;
	int shard_id;
	int datacenter_id;
	const ShardList *logical_shards;
	const ShardList *lease_shards;
	char *coordinator;
	int lease_time; /* ms */
	char *ip_network;
	int on_copy;
	bool preloaded;
	bool has_citus; /* is its library loaded? */

	/* Does shard_id come from where Citus may have copied it to every node? */
	bool shard_is_shared;

	/* A setting whose value was lost when the library was loaded. */
	const char *rejected;
} Settings;

extern Settings settings;

/* Is the lease worker what gives this server its shard? */
static inline bool
settings_leased(void)
{
	return settings.preloaded && settings.shard_source == SOURCE_LEASE;
}

/* The whole shard that a shard_id gives in the standard layout. */
static inline int32
settings_whole_shard(int32 shard_id)
{
	if (settings.datacenter_id < 0)
		return shard_id;
	return (int32) (((uint32) settings.datacenter_id << STANDARD_WORKER_BITS |
					 shard_id) &
					PG_INT32_MAX);
}

extern void settings_init(void);
extern bool settings_reread(const char *name);
extern GucSource settings_source_of(const char *name);
extern void settings_require(void);
extern void settings_require_administrator(const char *action);
extern bool settings_ip_network(const char *text, uint32 *network,
								uint32 *mask);
extern const char *settings_source_name(void);
extern const char *settings_shard_advice(void);
extern int64 settings_leap_limit(void);
extern int64 settings_healthy_lead(void);

#endif
