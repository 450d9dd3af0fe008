/*
 * settings.h
 *		The generator's settings.
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#include "pure/cursor.h"
#include "pure/shard_list.h"

typedef enum ShardSource
{
	SOURCE_SETTING,
	SOURCE_HOSTNAME,
	SOURCE_IP,
	SOURCE_LEASE
} ShardSource;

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

	/* Counts changes to the settings that choose the shard. */
	uint64 shard_changes;

	/* A setting that chooses the shard and was malformed at the start. */
	const char *malformed;
} Settings;

extern Settings settings;

extern void settings_init(void);
extern const char *settings_source_name(void);
extern int64 settings_leap_limit(void);
extern int64 settings_healthy_lead(void);

#endif
