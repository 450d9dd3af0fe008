/*
 * shard_list.c
 *		Sets of shards, written as '0-511, 900'.
 */
#include "c.h"

#include "pure/shard_list.h"

static bool scan_shard(const char **p, int item, int32 *shard, Cause *cause);
static void merge_ranges(ShardList *list);
static int compare_ranges(const void *a, const void *b);

bool
shard_list_parse(const char *text, ShardList *list, Cause *cause)
{
	const char *p = text;

	list->count = 0;
	for (scan_spaces(&p); *p != '\0'; scan_spaces(&p))
	{
		ShardRange range;
		int item = list->count + 1;

		if (item > MAX_SHARD_RANGES)
			return reject(cause, "A list has at most %d items.",
						  MAX_SHARD_RANGES);
		if (!scan_shard(&p, item, &range.first, cause))
			return false;
		range.last = range.first;
		if (scan_char(&p, '-') && !scan_shard(&p, item, &range.last, cause))
			return false;
		if (range.last < range.first)
			return reject(cause, "The range %d-%d runs backwards.",
						  range.first, range.last);
		if (*p != '\0' && !scan_char(&p, ','))
			return reject(cause,
						  "Expected a comma or a plain hyphen after %d, in item %d.",
						  range.last, item);
		list->ranges[list->count++] = range;
	}
	merge_ranges(list);
	return true;
}

bool
shard_list_contains(const ShardList *list, int32 shard)
{
	int low = 0;
	int high = list->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (shard < list->ranges[middle].first)
			high = middle;
		else if (shard > list->ranges[middle].last)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

static bool
scan_shard(const char **p, int item, int32 *shard, Cause *cause)
{
	int64 value;

	scan_spaces(p);
	if (scan_number(p, &value) == 0 || value > PG_INT32_MAX)
		return reject(cause, "Expected a shard from 0 to %d in item %d.",
					  PG_INT32_MAX, item);
	scan_spaces(p);
	*shard = (int32) value;
	return true;
}

static void
merge_ranges(ShardList *list)
{
	ShardRange *ranges = list->ranges;
	int kept = 0;

	qsort(ranges, list->count, sizeof(ShardRange), compare_ranges);
	for (int i = 0; i < list->count; i++)
	{
		if (kept > 0 && ranges[i].first - 1 <= ranges[kept - 1].last)
			ranges[kept - 1].last = Max(ranges[kept - 1].last, ranges[i].last);
		else
			ranges[kept++] = ranges[i];
	}
	list->count = kept;
}

static int
compare_ranges(const void *a, const void *b)
{
	return ((const ShardRange *) a)->first - ((const ShardRange *) b)->first;
}
