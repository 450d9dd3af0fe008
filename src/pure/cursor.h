/*
 * cursor.h
 *		Given the cursor, the clock and the limits: issue, wait or refuse.
 *
 * This is pure logic, and inline because every id runs it.  A cursor holds the
 * last position issued, as tick << sequence_bits | sequence.  Its ticks count
 * from 1970, so layouts that differ only in their epoch can share one.
 */
#ifndef SNOWFLAKE_CURSOR_H
#define SNOWFLAKE_CURSOR_H

#include "pure/layout.h"

/* The settings of these names, in ms. */
typedef struct ClockPolicy
{
	int max_drift; /* -1: no limit */
	int max_wait;
	int reserve;
} ClockPolicy;

typedef enum Verdict
{
	STEP_ISSUE,
	STEP_WAIT,
	STEP_CLOCK_BEHIND,
	STEP_BEFORE_EPOCH,
	STEP_NEAR_EPOCH, /* the id would read as a counter's */
	STEP_EXPIRED
} Verdict;

typedef struct Step
{
	Verdict verdict;
	uint64 position; /* the cursor's next value */
	int64 time;		 /* when that position's tick starts */
	int64 wait;		 /* ms until that time is within the drift */
} Step;

/* The first tick that starts at or after a time. */
static inline int64
cursor_tick_from(const Layout *layout, int64 time)
{
	return layout_ticks(layout, time + layout->tick - 1);
}

/*
 * A number in the first quarter of a tick's sequence.  Starting each tick at
 * such a number keeps "id % n" even when ids are few.  A counter would not do:
 * two tables that take turns would each get only even or only odd ids.
 */
static inline uint64
cursor_scatter(const Layout *layout, int64 tick)
{
	const uint64 golden = UINT64CONST(0x9E3779B97F4A7C15); /* 2^64 / phi */
	uint64 hash = (uint64) tick * golden;

	if (layout->sequence_first)
		return 0;
	return (hash ^ hash >> 32) * golden >> 56 &
		   field_max(layout->sequence_bits) >> 2;
}

/*
 * How far a backend moves the start of its ticks, in 2^-32 of that quarter.
 * The quarter has four lanes, and the timeline picks one, so that a promoted
 * standby does not draw what its live primary draws.  A random salt of under
 * half a lane makes servers of one timeline meet less often.
 */
static inline uint32
cursor_lane(uint32 timeline, uint32 random)
{
	return timeline << 30 | random >> 3;
}

/*
 * Decide on the position after "cursor".  No position is taken whose tick
 * starts before "floor".  "waited" is how long the caller has slept for this
 * same position.  "now" and "floor" lie between 0 and TIME_END.
 */
static pg_attribute_always_inline Step
cursor_step(const Layout *layout, const ClockPolicy *policy, uint64 cursor,
			int64 now, int64 floor, uint32 lane, int64 waited)
{
	int bits = layout->sequence_bits;
	int64 floor_tick = cursor_tick_from(layout, floor);
	int64 first_tick = Max(layout_ticks(layout, now), floor_tick);
	int64 tick = (int64) ((cursor + 1) >> bits);
	int64 epoch_tick = layout_ticks(layout, layout->epoch);
	Step step = {STEP_ISSUE, cursor + 1, 0, 0};

	if (tick < first_tick)
	{
		uint64 start =
			cursor_scatter(layout, first_tick) + ((uint64) lane << bits >> 34);

		tick = first_tick;
		step.position = (uint64) tick << bits | (start & field_max(bits) >> 2);
	}
	step.time = tick * layout->tick;

	if (unlikely(step.time - now > policy->max_drift) &&
		policy->max_drift >= 0)
	{
		/*
		 * Even a correct clock makes a call wait: for one tick when the
		 * sequence is used up, and for one reserve more when ids start from a
		 * mark.  Allow twice that time, since NTP may be slowing the clock
		 * down.
		 */
		int64 healthy =
			layout->tick + (tick == floor_tick ? policy->reserve : 0);

		step.wait = step.time - now - policy->max_drift;
		if (now < layout->epoch)
			step.verdict = STEP_BEFORE_EPOCH;
		else if (now >= layout_end(layout))
			step.verdict = STEP_EXPIRED;
		else if (step.wait > Max(policy->max_wait, healthy) ||
				 waited > Max(policy->max_wait, 2 * healthy))
			step.verdict = STEP_CLOCK_BEHIND;
		else
			step.verdict = STEP_WAIT;
	}
	else if (unlikely(tick < epoch_tick))
		step.verdict = STEP_BEFORE_EPOCH;
	else if (unlikely((tick - epoch_tick) >> layout->time_bits != 0 ||
					  (tick + 1) >> (64 - bits) != 0 || step.time >= TIME_END))
		step.verdict = STEP_EXPIRED; /* no room in id, cursor or mark */
	else if (unlikely(layout_pack(layout, tick - epoch_tick, 0, 0) <
					  layout_counters_end(layout)))
		step.verdict = STEP_NEAR_EPOCH;
	return step;
}

/* The id for a position that cursor_step() said to issue. */
static inline int64
cursor_id(const Layout *layout, uint64 position, int shard)
{
	int64 tick = (int64) (position >> layout->sequence_bits);

	return layout_pack(layout, tick - layout_ticks(layout, layout->epoch),
					   shard,
					   (int64) (position & field_max(layout->sequence_bits)));
}

/*
 * The first id that can still be issued, or that is in the tick of "pending".
 * A copy of the database knows only its mark, and may carry on from there, so
 * the result never passes that mark.
 */
static inline int64
cursor_horizon(const Layout *layout, int shard, uint64 cursor, int64 floor,
			   int64 mark, int64 pending)
{
	int64 next = (int64) ((cursor + 1) >> layout->sequence_bits);
	int64 limit =
		Min(cursor_tick_from(layout, mark), layout_ticks(layout, pending));
	int64 tick = Min(Max(next, cursor_tick_from(layout, floor)), limit);
	int64 ticks = tick - layout_ticks(layout, layout->epoch);

	if (ticks < 0)
		return 0;
	if (ticks > field_max(layout->time_bits))
		return layout_last_id(layout);
	return tick == next && tick < limit ? cursor_id(layout, cursor + 1, shard)
										: layout_pack(layout, ticks, 0, 0);
}

#endif
