/*
 * admission.c
 *		Decides whether a call may draw an id now, must wait, or fails.
 *
 * The decision moves no cursor and writes no mark.  So a refused call changes
 * nothing, and snowflake_status can ask for the decision as well.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "common/pg_prng.h"

#include "common/clock.h"
#include "common/settings.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/gate.h"
#include "state/shmem.h"
#include "shard/origin.h"
#include "shard/shard.h"
#include "generator/admission.h"

/* A clock this many ms behind is logged, at most once an interval. */
#define LOG_THRESHOLD 100
#define LOG_INTERVAL 60000

/* The steady clock's reading before which we log no more. */
static pg_atomic_uint64 *quiet_until;

static void copy_limits(Limits *limits);
static void check_clock(const Layout *layout, const Limits *limits,
						const Admission *admission);
static void stay_under_mark(const Layout *layout, const Limits *limits,
							const Waited *waited, Admission *admission);
static void check_claim(const Limits *limits, const Waited *waited,
						const Admission *admission);
static void log_if_behind(const Limits *limits, int64 now);

void
admission_attach(void)
{
	if (shmem_attach("snowflake log limit", sizeof(pg_atomic_uint64),
					 (void **) &quiet_until))
		pg_atomic_init_u64(quiet_until, 0);
}

/* Updates the limits, and fills in the admission or raises an error. */
void
admission_decide(const Layout *layout, int64 requested, Limits *limits,
				 Waited *waited, Admission *admission)
{
	uint64 cursor;

	copy_limits(limits);

	/* A standby has its primary's settings, and so would use its shard. */
	if (settings.shard_source != SOURCE_LEASE && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot generate snowflake ids on a standby"),
				errhint("Use the primary, or set snowflake.shard_source to 'lease' so that the standby has a shard of its own."));

	/* This follows the test above, so that we never keep a standby's lane. */
	limits->lane =
		cursor_lane(RecoveryInProgress() ? 0 : GetWALInsertionTimeLine(),
					pg_prng_uint32(&pg_global_prng_state));

	admission->shard = shard_work_out(layout, requested, &limits->claim, true);
	if (admission->shard < 0)
	{
		admission->unclaimed = true;
		check_claim(limits, waited, admission);
		return;
	}

	origin_check(admission->shard, shard_is_settable(layout, requested));

	/*
	 * The clock is read last.  If we were descheduled after reading it, the
	 * ids that others drew meanwhile would look like a backward step.
	 */
	cursor = pg_atomic_read_u64(cursor_for(layout, admission->shard));
	pg_read_barrier();
	admission->now = clock_now();

	/* If others have moved the cursor, the clock is running: start afresh. */
	if (cursor != waited->position)
		waited->for_clock = 0;
	waited->position = cursor;

	admission->step =
		cursor_step(layout, &settings.clock, cursor, admission->now,
					limits->floor, limits->lane, waited->for_clock);
	log_if_behind(limits, admission->now);
	check_clock(layout, limits, admission);
	if (waited->for_mark && admission->step.time >= limits->file.mark)
		stay_under_mark(layout, limits, waited, admission);

	admission->unclaimed = limits->claim.shard >= 0 &&
						   admission->step.time >= limits->claim.until;
	if (admission->unclaimed)
		check_claim(limits, waited, admission);
}

/* The version is read first, so that a change meanwhile outdates our copy. */
static void
copy_limits(Limits *limits)
{
	limits->version = gate_version();
	pg_read_barrier();
	limits->database = database_mark_read();
	limits->file = mark_file_require();
	limits->claim = settings_leased() ? claim_current() : NO_CLAIM;
	limits->floor = Max(Max(limits->database.floor, limits->file.floor),
						limits->claim.from);
}

static void
check_clock(const Layout *layout, const Limits *limits,
			const Admission *admission)
{
	const Step *step = &admission->step;
	int64 now = admission->now;

	if (step->verdict == STEP_BEFORE_EPOCH)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock is before the epoch of layout \"%s\"",
					   layout_to_text(layout)),
				errdetail("The clock reads %s, and the epoch is %s.",
						  time_to_text(now), time_to_text(layout->epoch)),
				errhint("Correct the clock, or use a layout with an earlier epoch."));

	if (step->verdict == STEP_NEAR_EPOCH)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock is too near the epoch of layout \"%s\"",
					   layout_to_text(layout)),
				errdetail("An id from before %s would be taken for a counter's, which holds no time.",
						  time_to_text(layout_time(layout,
												   layout_counters_end(layout) -
													   1) +
									   layout->tick)),
				errhint("Use a layout whose epoch is at least an hour ago, or correct the clock."));

	if (limits->database.floor - now > settings_leap_limit())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock is behind this database's snowflake mark by more than snowflake.max_leap"),
				errdetail("The clock reads %s, and the mark is %s.",
						  time_to_text(now),
						  time_to_text(limits->database.floor)),
				errhint("Correct the clock. If it is right and the mark is not, run snowflake_reset_mark() in this database."));

	if (step->verdict == STEP_EXPIRED)
		ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("layout \"%s\" has run out of time",
					   layout_to_text(layout)),
				errdetail("It ends at %s, and the next id would be at %s.",
						  time_to_text(layout_end(layout)),
						  time_to_text(step->time)),
				errhint("Correct the clock if it is wrong. Otherwise move to a layout that ends later."));

	/* Is the database's floor well past all that this server has issued? */
	if (step->verdict == STEP_CLOCK_BEHIND &&
		limits->database.floor - Max(limits->file.mark, limits->claim.from) >
			settings_healthy_lead())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock is %lld ms behind the snowflake mark that this database inherited",
					   (long long) (step->time - now)),
				errdetail("The clock reads %s, and the mark is %s. It came with a restore or a promotion, or from snowflake_advance() or setval().",
						  time_to_text(now),
						  time_to_text(limits->database.floor)),
				errhint("If a script or tool added to sequence snowflake_mark and the clock is right, run snowflake_reset_mark() in this database. Otherwise correct the clock, or raise snowflake.max_drift."));

	if (step->verdict == STEP_CLOCK_BEHIND)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock is %lld ms behind the next snowflake id",
					   (long long) (step->time - now)),
				errdetail("The clock reads %s, and would not come within snowflake.max_drift (%d ms) of %s in snowflake.max_wait (%d ms).",
						  time_to_text(now), settings.clock.max_drift,
						  time_to_text(step->time), settings.clock.max_wait),
				errhint("Correct the clock or raise snowflake.max_drift. If the clock is right now but ran ahead before, run snowflake_reset_mark()."));

	if (mark_file_leapt(&limits->file, now, limits->floor))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("clock has leapt forward by %lld s, which is more than snowflake.max_leap",
					   (long long) mark_file_clock_step(&limits->file, now) /
						   1000),
				errdetail("The clock reads %s.", time_to_text(now)),
				errhint("Correct the clock, and ids resume. If it is right, run snowflake_reset_mark() to accept it."));
}

/*
 * On a slow disk, the clock can pass each new mark while it is being synced.
 * Any reading since the call began gives an honest id, so go back to the one
 * that the mark was renewed for, or to the time of the ids drawn since.
 */
static void
stay_under_mark(const Layout *layout, const Limits *limits,
				const Waited *waited, Admission *admission)
{
	int64 latest =
		(int64) (waited->position >> layout->sequence_bits) * layout->tick;
	int64 earlier = Min(admission->now, Max(waited->mark_clock, latest));
	Step step = cursor_step(layout, &settings.clock, waited->position, earlier,
							limits->floor, limits->lane, 0);

	if (step.verdict == STEP_ISSUE && step.time < limits->file.mark)
	{
		admission->now = earlier;
		admission->step = step;
	}
}

/*
 * Waiting for the worker makes sense only while its last attempt went well.
 * Even a call that may not wait gets one turn, in which it asks for a claim.
 */
static void
check_claim(const Limits *limits, const Waited *waited,
			const Admission *admission)
{
	char problem[MAX_PROBLEM_TEXT];
	bool failing = claim_problem(problem);

	if (limits->version != gate_version() ||
		(!failing && waited->for_claim < Max(settings.clock.max_wait, 1)))
		return;

	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			admission->shard < 0
				? errmsg("this server holds no snowflake shard")
				: errmsg("the claim on snowflake shard %d ended at %s",
						 admission->shard, time_to_text(limits->claim.until)),
			failing ? errdetail("The last attempt to claim one failed: %s.",
								claim_problem_for_user(problem))
					: errdetail("The coordinator has not answered yet."),
			errhint("Check snowflake.coordinator and snowflake.lease_shards. The server keeps trying, and ids resume once it holds a shard."));
}

/*
 * Either the clock was set back while we ran, or the marks lead it by more
 * than a burst can explain.
 */
static void
log_if_behind(const Limits *limits, int64 now)
{
	int64 lead =
		Max(limits->file.mark, limits->floor) - now - settings_healthy_lead();
	int64 set_back = -mark_file_clock_step(&limits->file, now);
	int64 behind = Max(lead, set_back);
	uint64 quiet;
	uint64 steady;

	if (behind < LOG_THRESHOLD)
		return;

	/* Being descheduled between our readings of two clocks is no step. */
	if (clock_now() - now > behind - LOG_THRESHOLD)
		return;

	quiet = pg_atomic_read_u64(quiet_until);
	steady = clock_steady();
	if (steady >= quiet &&
		pg_atomic_compare_exchange_u64(quiet_until, &quiet,
									   steady + LOG_INTERVAL))
		ereport(LOG,
				errmsg("snowflake: clock is behind by %lld ms",
					   (long long) behind),
				errhint("Ids stay unique. Have NTP slew the clock rather than step it."),
				errhidestmt(true), errhidecontext(true));
}
