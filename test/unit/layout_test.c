/*
 * layout_test.c
 *		Properties of random layouts.
 */
#include "c.h"

#include <time.h>

#include "pure/epoch.h"
#include "unit.h"

#define ROUNDS 100000

void
test_layout_text(void)
{
	for (int i = 0; i < ROUNDS; i++)
	{
		Layout layout = random_layout();
		Layout parsed;
		char text[MAX_LAYOUT_TEXT];
		Cause cause;

		layout_format(&layout, text);
		for (char *p = text; *p; p++)
			if (random_between(0, 1))
				*p = (char) pg_ascii_toupper(*p);
		CHECK(layout_parse(text, &parsed, &cause));
		CHECK(memcmp(&layout, &parsed, sizeof(Layout)) == 0);
	}
}

void
test_layout_fields(void)
{
	for (int i = 0; i < ROUNDS; i++)
	{
		Layout layout = random_layout();
		int64 ticks = random_between(0, field_max(layout.time_bits));
		int64 shard = random_between(0, field_max(layout.shard_bits));
		int64 sequence = random_between(0, field_max(layout.sequence_bits));
		int64 id = layout_pack(&layout, ticks, shard, sequence);
		__int128 time = (__int128) ticks * layout.tick + layout.epoch;

		CHECK(id >= 0 && id <= layout_last_id(&layout));
		CHECK(layout_time(&layout, id) == Min(time, TIME_END));
		CHECK(layout_shard(&layout, id) == shard);
		CHECK(layout_sequence(&layout, id) == sequence);
	}
}

/* The bounds of a time are the first and last id of its tick. */
void
test_layout_bounds(void)
{
	for (int i = 0; i < ROUNDS; i++)
	{
		Layout layout = random_layout();
		int64 time = random_between(layout.epoch, layout_end(&layout) - 1);
		int64 start = time - time % layout.tick;
		int64 min = layout_min_id(&layout, time);
		int64 max = layout_max_id(&layout, time);

		CHECK(layout_time(&layout, min) == start);
		CHECK(layout_time(&layout, max) == start);
		CHECK(layout_max_id(&layout, start - 1) == min - 1);
		CHECK(max == layout_last_id(&layout) ||
			  layout_time(&layout, max + 1) == start + layout.tick);
	}
}

/* The C library is the judge of our calendar. */
void
test_epoch_calendar(void)
{
	for (int i = 0; i < ROUNDS; i++)
	{
		time_t seconds = random_between(0, 253402300799);
		char theirs[MAX_EPOCH_TEXT];
		char ours[MAX_EPOCH_TEXT];
		int64 epoch;
		Cause cause;

		strftime(theirs, sizeof(theirs), "%Y-%m-%d %H:%M:%S",
				 gmtime(&seconds));
		CHECK(epoch_parse(theirs, &epoch, &cause) && epoch == seconds * 1000);
		epoch_format(epoch, ours);
		CHECK(strncmp(ours, theirs, 10) == 0);
	}
}
