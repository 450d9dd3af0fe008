/*
 * layout_test.c
 *		Properties of random layouts.
 */
#include "c.h"

#include <time.h>

#include "pure/epoch.h"
#include "pure/layout_text.h"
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
		CHECK(*cause.text == '\0');
	}
}

/*
 * Fields listed from high to low, with the shard in any of its spellings, give
 * that layout or a doubt about the order.  There is a doubt only for the
 * documented reasons.
 */
void
test_layout_typed(void)
{
	for (int i = 0; i < ROUNDS; i++)
	{
		Layout meant = random_layout();
		int bits = meant.time_bits + layout_time_shift(&meant);
		int widths[] = {meant.shard_bits, meant.datacenter_bits,
						layout_worker_bits(&meant)};
		const char *const keys[] = {"shard", "datacenter", "worker"};
		int omitted = (int) random_between(0, 3);
		char shard[100] = "";
		char sequence[20];
		char text[MAX_LAYOUT_TEXT];
		Layout parsed;
		Cause cause;

		meant.epoch = random_between(10000000, 20000000000) * 1000;
		for (int key = 0; key < 3; key++)
			if (key != omitted)
				sprintf(shard + strlen(shard), "%s=%d,", keys[key],
						widths[key]);
		sprintf(sequence, "sequence=%d,", meant.sequence_bits);
		sprintf(text, "epoch=%lld, tick=%dms, time=%d, %s %s",
				(long long) meant.epoch, meant.tick, meant.time_bits,
				meant.sequence_first ? sequence : shard,
				meant.sequence_first ? shard : sequence);

		CHECK(layout_parse(text, &parsed, &cause));
		CHECK((strstr(cause.text, "order=") != NULL) == meant.sequence_first);
		CHECK((strstr(cause.text, "add up") != NULL) ==
			  (bits != 63 && bits != 53));
		CHECK((strstr(cause.text, "digits") != NULL) ==
			  (meant.epoch < 1000000000000 || meant.epoch >= 10000000000000));
		CHECK(strlen(cause.text) < sizeof(cause.text) - 1);
		meant.sequence_first = false;
		CHECK(memcmp(&meant, &parsed, sizeof(Layout)) == 0);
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
