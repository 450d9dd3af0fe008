/*
 * cursor_test.c
 *		The cursor's next step, through random histories of clock and crashes.
 */
#include "c.h"

#include "common/pg_prng.h"

#include "pure/cursor.h"
#include "unit.h"

#define HISTORIES 3000
#define EVENTS 1000
#define HOUR 3600000
#define NOW INT64CONST(1800000000000)

/* A server with one cursor, which keeps its mark as mark_file.c does. */
typedef struct Server
{
	Layout layout;
	ClockPolicy policy;
	int shard;
	int64 now;
	uint64 cursor;
	int64 floor;
	int64 mark;
	int64 last_id;
} Server;

static Server
random_server(void)
{
	Server server = {.layout = random_layout(), .last_id = -1};

	/* Narrow sequences run out, and that is the interesting case. */
	if (random_between(0, 1))
		server.layout.sequence_bits = 1;
	server.shard = random_between(0, field_max(server.layout.shard_bits));
	server.policy.max_drift = random_between(-1, 3) * random_between(0, 1);
	if (server.policy.max_drift > 1)
		server.policy.max_drift = random_between(0, 5000);
	server.policy.max_wait = random_between(0, 5000);
	server.policy.reserve = random_between(1, 5000);

	/* Start around the epoch, or around the first ids that hold a time. */
	server.now =
		random_between(0, 3) == 0
			? server.layout.epoch
			: layout_time(&server.layout, layout_counters_end(&server.layout));
	server.now += random_between(0, 100000);
	return server;
}

static void
crash(Server *server)
{
	server->cursor = 0;
	server->floor = server->mark;
}

/* One call, whose clock moves on by "speed" percent of each sleep. */
static Verdict
call(Server *server, int speed)
{
	const Layout *layout = &server->layout;
	const ClockPolicy *policy = &server->policy;
	int64 began = server->now;
	int64 waited = 0;
	Step step;
	int64 id;

	while ((step =
				cursor_step(layout, policy, server->cursor, server->now,
							server->floor,
							(uint32) random_between(0, PG_UINT32_MAX), waited))
			   .verdict == STEP_WAIT)
	{
		CHECK(step.wait > 0);
		CHECK(waited <=
			  Max(policy->max_wait, 2 * (layout->tick + policy->reserve)));
		waited += step.wait;
		server->now += (step.wait * speed + 99) / 100;
	}
	if (step.verdict != STEP_ISSUE)
		return step.verdict;

	server->cursor = step.position;
	if (step.time >= server->mark)
		server->mark = step.time + policy->reserve;

	id = cursor_id(layout, step.position, server->shard);
	CHECK(id > server->last_id && id <= layout_last_id(layout));
	CHECK(id >= layout_counters_end(layout));
	CHECK(layout_shard(layout, id) == server->shard);
	CHECK(layout_time(layout, id) == step.time);
	CHECK(step.time + layout->tick > began);
	CHECK(policy->max_drift < 0 ||
		  step.time <= server->now + policy->max_drift);
	server->last_id = id;
	return STEP_ISSUE;
}

/* Whatever the clock does, ids ascend and their time is honest. */
void
test_cursor_wild_clock(void)
{
	int64 seen[STEP_EXPIRED + 1] = {0};

	for (int history = 0; history < HISTORIES; history++)
	{
		Server server = random_server();

		for (int event = 0; event < EVENTS; event++)
		{
			int64 size = INT64CONST(1) << random_between(0, 14);
			int64 dice = random_between(0, 40);

			if (dice == 1)
				crash(&server);
			else if (dice < 4)
				server.now += random_between(-size, size);
			server.now = Max(server.now, 0);
			seen[call(&server, random_between(0, 1) * 100)]++;
		}
	}
	CHECK(seen[STEP_ISSUE] > HISTORIES * EVENTS / 10 &&
		  seen[STEP_EXPIRED] > 0);
	CHECK(seen[STEP_CLOCK_BEHIND] > 0 && seen[STEP_BEFORE_EPOCH] > 0);
	CHECK(seen[STEP_NEAR_EPOCH] > 0);
}

/* Bursts, crashes and a slewed clock never bring a refusal, on any policy. */
void
test_cursor_healthy_clock(void)
{
	for (int history = 0; history < HISTORIES; history++)
	{
		Server server = random_server();

		server.layout.time_bits = Max(server.layout.time_bits, 32);
		server.layout.shard_bits = server.shard = 0;
		server.now = server.layout.epoch + HOUR + random_between(0, 100000);
		for (int event = 0; event < EVENTS; event++)
		{
			int64 dice = random_between(0, 40);

			if (dice == 1)
				crash(&server);
			else if (dice < 4)
				server.now += random_between(0, 20);
			CHECK(call(&server, random_between(90, 110)) == STEP_ISSUE);
		}
	}
}

static Verdict
after_step_back(int max_drift, int max_wait, int64 back)
{
	ClockPolicy policy = {max_drift, max_wait, 1000};

	return cursor_step(&layout_presets[0].layout, &policy, (uint64) NOW << 12,
					   NOW - back, 0, 0, 0)
		.verdict;
}

void
test_cursor_policies(void)
{
	CHECK(after_step_back(1000, 5000, 1000) == STEP_ISSUE);
	CHECK(after_step_back(1000, 5000, 1001) == STEP_WAIT);
	CHECK(after_step_back(1000, 5000, 6000) == STEP_WAIT);
	CHECK(after_step_back(1000, 5000, 6001) == STEP_CLOCK_BEHIND);
	CHECK(after_step_back(0, 0, 0) == STEP_ISSUE);
	CHECK(after_step_back(0, 0, 2) == STEP_CLOCK_BEHIND);
	CHECK(after_step_back(0, 50, 50) == STEP_WAIT);
	CHECK(after_step_back(-1, 0, NOW) == STEP_ISSUE);
}

/* No clock and no floor, however absurd, makes an id wrap. */
void
test_cursor_edges(void)
{
	ClockPolicy logical = {-1, 0, 1000};

	for (int i = 0; i < 1000000; i++)
	{
		Layout layout = random_layout();
		int64 now = random_between(0, TIME_END) >> random_between(0, 20);
		int64 floor = random_between(0, TIME_END) >> random_between(0, 53);
		Step step =
			cursor_step(&layout, &logical, 0, now, floor, PG_UINT32_MAX, 0);
		int64 id;

		if (step.verdict != STEP_ISSUE)
			continue;
		id = cursor_id(&layout, step.position, 0);
		CHECK(id >= layout_counters_end(&layout) &&
			  id <= layout_last_id(&layout));
		CHECK(layout_time(&layout, id) == step.time && step.time >= floor);
		CHECK(step.position < PG_UINT64_MAX);
	}
}

static int64
first_sequence(const Layout *layout, int64 now, uint32 timeline)
{
	ClockPolicy policy = {1000, 5000, 1000};
	uint32 lane = cursor_lane(timeline, pg_prng_uint32(&pg_global_prng_state));
	Step step = cursor_step(layout, &policy, 0, now, 0, lane, 0);

	return layout_sequence(layout, cursor_id(layout, step.position, 0));
}

/* Neighbouring timelines start each tick far apart, in its first quarter. */
void
test_cursor_lanes(void)
{
	static const struct
	{
		const char *preset;
		int room;
	} cases[] = {{"standard", 128}, {"js53", 5}, {"sonyflake", 8}};

	for (size_t i = 0; i < lengthof(cases); i++)
	{
		const Layout *layout = &find_preset(cases[i].preset)->layout;
		int64 quarter = INT64CONST(1) << (layout->sequence_bits - 2);
		int met = 0;

		for (int64 now = NOW; now < NOW + 100000; now++)
		{
			uint32 timeline = (uint32) random_between(1, 100);
			int64 ours = first_sequence(layout, now, timeline);
			int64 theirs =
				first_sequence(layout, now,
							   timeline + (uint32) random_between(1, 3));

			CHECK(ours < quarter && llabs(ours - theirs) >= cases[i].room);
			met += ours == first_sequence(layout, now, timeline);
		}

		/* Within one timeline, the salt is one of an eighth of that quarter. */
		CHECK(met < 1.2 * 100000 * 8 / quarter);
	}
}

/* Whatever its lane, a backend that draws one id a tick fills all remainders. */
void
test_cursor_even_low_bits(void)
{
	ClockPolicy policy = {1000, 5000, 1000};
	uint32 lane = (uint32) random_between(0, PG_UINT32_MAX);
	int seen[256] = {0};

	for (int64 now = NOW; now < NOW + 256000; now++)
		seen[cursor_step(&layout_presets[0].layout, &policy, 0, now, 0, lane, 0)
				 .position %
			 256]++;
	for (int i = 0; i < 256; i++)
		CHECK(seen[i] > 800 && seen[i] < 1200);
}
