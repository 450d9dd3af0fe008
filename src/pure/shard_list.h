/*
 * shard_list.h
 *		Sets of shards, written as '0-511, 900'.  Pure.
 */
#ifndef SNOWFLAKE_SHARD_LIST_H
#define SNOWFLAKE_SHARD_LIST_H

#include "pure/scan.h"

#define MAX_SHARD_RANGES 4096

typedef struct ShardRange
{
	int32 first;
	int32 last;
} ShardRange;

/* The ranges ascend, and neither overlap nor touch. */
typedef struct ShardList
{
	int count;
	ShardRange ranges[MAX_SHARD_RANGES];
} ShardList;

extern bool shard_list_parse(const char *text, ShardList *list, Cause *cause);
extern bool shard_list_contains(const ShardList *list, int32 shard);

#endif
