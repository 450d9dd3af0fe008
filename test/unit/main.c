/*
 * main.c
 *		"unit" lists the tests; "unit NAME SEED" runs one, and fails if it does.
 */
#include "c.h"

#include "common/pg_prng.h"

#include "unit.h"

static const struct
{
	const char *name;
	void (*run)(void);
} tests[] = {{"layout_text", test_layout_text},
			 {"layout_typed", test_layout_typed},
			 {"layout_fields", test_layout_fields},
			 {"layout_bounds", test_layout_bounds},
			 {"epoch_calendar", test_epoch_calendar},
			 {"cursor_wild_clock", test_cursor_wild_clock},
			 {"cursor_healthy_clock", test_cursor_healthy_clock},
			 {"cursor_policies", test_cursor_policies},
			 {"cursor_edges", test_cursor_edges},
			 {"cursor_lanes", test_cursor_lanes},
			 {"cursor_even_low_bits", test_cursor_even_low_bits},
			 {"mark_image", test_mark_image},
			 {"shard_list", test_shard_list},
			 {"claim_record", test_claim_record},
			 {"address", test_address},
			 {"host_name", test_host_name},
			 {"origin_verdicts", test_origin_verdicts},
			 {"origin_host_names", test_origin_host_names},
			 {"origin_lasts", test_origin_lasts},
			 {"origin_file", test_origin_file},
			 {"encodings", test_encodings}};

int
main(int argc, char **argv)
{
	for (size_t i = 0; i < lengthof(tests); i++)
		if (argc < 3)
			printf("%s\n", tests[i].name);
		else if (strcmp(argv[1], tests[i].name) == 0)
		{
			pg_prng_seed(&pg_global_prng_state, strtoull(argv[2], NULL, 10));
			tests[i].run();
			return 0;
		}
	return argc >= 3;
}

void
check_failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
	exit(1);
}

/* One time in four, one of the two ends: that is where the bugs are. */
int64
random_between(int64 low, int64 high)
{
	switch (pg_prng_uint64_range(&pg_global_prng_state, 0, 7))
	{
		case 0:
			return low;
		case 1:
			return high;
		default:
			return low + (int64) pg_prng_uint64_range(&pg_global_prng_state, 0,
													  high - low);
	}
}

Layout
random_layout(void)
{
	static const uint16 ticks[] = {1, 10, 100, 1000};
	Layout layout = {.tick = ticks[random_between(0, 3)]};

	layout.epoch =
		random_between(0, 2000000000000 / layout.tick) * layout.tick;
	layout.sequence_bits = random_between(1, MAX_SEQUENCE_BITS);
	layout.shard_bits = random_between(0, MAX_SHARD_BITS);
	layout.datacenter_bits = random_between(0, layout.shard_bits);
	layout.time_bits = random_between(1, 63 - layout_time_shift(&layout));
	layout.sequence_first = layout.shard_bits > 0 && random_between(0, 1);
	return layout;
}
