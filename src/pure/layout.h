/*
 * layout.h
 *		How time, shard and sequence are packed into an id.  Pure.
 *
 * A "time" is everywhere a count of milliseconds since 1970-01-01 UTC.
 */
#ifndef SNOWFLAKE_LAYOUT_H
#define SNOWFLAKE_LAYOUT_H

#include "pure/scan.h"

#define MAX_SEQUENCE_BITS 20
#define MAX_SHARD_BITS 31
#define MAX_LAYOUT_TEXT 1000
#define COUNTERS_LIMIT (INT64CONST(1) << 40)

/* The first time that a timestamptz cannot hold. */
#define TIME_END INT64CONST(9224318016000000)

/*
 * This is also the stored form of type snowflake_layout, so it cannot change.
 * It has no padding: equal layouts are equal byte for byte.
 */
typedef struct Layout
{
	int64 epoch;
	uint16 tick; /* 1, 10, 100 or 1000 ms */
	uint8 time_bits;
	uint8 shard_bits;
	uint8 sequence_bits;
	uint8 datacenter_bits; /* the high bits of the shard */
	uint8 sequence_first;  /* is the sequence above the shard? */
	uint8 zero;
} Layout;

typedef struct Preset
{
	const char *name;
	Layout layout;
} Preset;

/* "standard" comes first, and a NULL name ends the list. */
extern const Preset layout_presets[];
#define STANDARD_LAYOUT (&layout_presets[0].layout)

extern const Preset *find_preset(const char *name);

static inline bool
layout_equal(const Layout *a, const Layout *b)
{
	return memcmp(a, b, sizeof(Layout)) == 0;
}

/* The largest value that a field of this width holds. */
static inline int64
field_max(int bits)
{
	return (int64) ((UINT64CONST(1) << bits) - 1);
}

static inline int
layout_time_shift(const Layout *layout)
{
	return layout->shard_bits + layout->sequence_bits;
}

static inline int
layout_worker_bits(const Layout *layout)
{
	return layout->shard_bits - layout->datacenter_bits;
}

static inline int64
layout_last_id(const Layout *layout)
{
	return field_max(layout->time_bits + layout_time_shift(layout));
}

/* Whole ticks in a span that is not negative.  Division is slow. */
static inline int64
layout_ticks(const Layout *layout, int64 span)
{
	return likely(layout->tick == 1) ? span : span / layout->tick;
}

/* When a tick, counted from the epoch, starts; TIME_END at the latest. */
static inline int64
layout_tick_start(const Layout *layout, int64 ticks)
{
	uint64 time = (uint64) Min(ticks, TIME_END) * layout->tick + layout->epoch;

	return (int64) Min(time, (uint64) TIME_END);
}

/* The first time that the layout cannot hold. */
static inline int64
layout_end(const Layout *layout)
{
	return layout_tick_start(layout, field_max(layout->time_bits) + 1);
}

/* The caller has checked that the fields, or below the id, fit the layout. */
static inline int64
layout_pack(const Layout *layout, int64 ticks, int64 shard, int64 sequence)
{
	return ticks << layout_time_shift(layout) |
		   (layout->sequence_first
				? sequence << layout->shard_bits | shard
				: shard << layout->sequence_bits | sequence);
}

static inline int64
layout_time(const Layout *layout, int64 id)
{
	return layout_tick_start(layout, id >> layout_time_shift(layout));
}

static inline int32
layout_shard(const Layout *layout, int64 id)
{
	int shift = layout->sequence_first ? 0 : layout->sequence_bits;

	return (int32) (id >> shift & field_max(layout->shard_bits));
}

static inline int32
layout_sequence(const Layout *layout, int64 id)
{
	int shift = layout->sequence_first ? layout->shard_bits : 0;

	return (int32) (id >> shift & field_max(layout->sequence_bits));
}

/* The first id of the tick that holds a time, clamped to the layout's ids. */
static inline int64
layout_min_id(const Layout *layout, int64 time)
{
	if (time < layout->epoch)
		return 0;
	if (time >= layout_end(layout))
		return layout_last_id(layout);
	return layout_pack(layout, layout_ticks(layout, time - layout->epoch), 0,
					   0);
}

/*
 * Ids below this one came from a counter, and hold no time: they are below
 * 2^40 and read as the epoch's first hour.
 */
static inline int64
layout_counters_end(const Layout *layout)
{
	int64 hour = layout_ticks(layout, 3600000);
	int shift = layout_time_shift(layout);

	return shift >= 40 ? COUNTERS_LIMIT : Min(hour << shift, COUNTERS_LIMIT);
}

/* The first test is enough for nearly every id, and is much the cheaper. */
static inline bool
layout_holds_time(const Layout *layout, int64 id)
{
	return likely(id >= COUNTERS_LIMIT) || id >= layout_counters_end(layout);
}

/* The last id of that tick; -1 before the epoch, so that no id is below. */
static inline int64
layout_max_id(const Layout *layout, int64 time)
{
	if (time < layout->epoch)
		return -1;
	return layout_min_id(layout, time) | field_max(layout_time_shift(layout));
}

#endif
