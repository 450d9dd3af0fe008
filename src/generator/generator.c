/*
 * generator.c
 *		Drawing ids.  docs/design.md has the argument for their uniqueness.
 *
 * The hot path is one clock reading and one compare-and-swap, checked against
 * this backend's copy of the limits.  It raises no error.  A transaction's
 * first id also makes sure, without a lock, that the copy still holds.
 * Whatever the hot path cannot do goes to the slow path, which takes a new
 * copy, renews the marks, waits or refuses, and then makes the same swap.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "common/clock.h"
#include "common/compat.h"
#include "common/settings.h"
#include "catalog/layout_switch.h"
#include "state/cursor_table.h"
#include "state/gate.h"
#include "state/shmem.h"
#include "state/slot.h"
#include "shard/origin.h"
#include "shard/shard.h"
#include "horizon/pending.h"
#include "generator/admission.h"
#include "generator/generator.h"

/* Sleeps in ms: short enough to notice soon that the clock was corrected. */
#define LONGEST_CLOCK_NAP 100
#define CLAIM_NAP 10

static Limits limits;

/* Did the slow path end with an id?  Then the limits passed all its checks. */
static bool limits_proven;

/* The hot path issues id times before this; 0 shuts it. */
static int64 hot_until;

static pg_noinline int64 next_slowly(const Layout *layout, int64 requested);
static int64 resume(void);
static int64 draw_or_wait(const Layout *layout, int64 requested);
static bool renew_file_mark(const Admission *admission, Waited *waited);
static int64 draw(const Layout *layout, int64 requested,
				  const Admission *admission);
static pg_attribute_always_inline int64 take_position(const Layout *layout,
													  int32 shard, int64 now,
													  int64 until);
static int64 within_limits(int64 time);
static int64 clock_nap(int64 wait);
static int64 nap(int64 ms, const char *event);

int64
generator_next(const Layout *layout, int64 requested)
{
	int32 shard;
	int64 id = -1;

	layout_switch_require(layout);
	if (hot_until == 0)
		hot_until = resume();
	if (hot_until > 0 &&
		(shard = shard_find(layout, requested, &limits.claim)) >= 0 &&
		origin_allows(shard))
		id = take_position(layout, shard, clock_now(), hot_until);
	if (unlikely(id < 0))
		id = next_slowly(layout, requested);
	pg_atomic_write_u64(&my_slot->last_id, id);
	slot_count(COUNT_IDS);
	return id;
}

/* Raise the error that a call would get without waiting, if there is one. */
void
generator_probe(const Layout *layout, int64 requested, int64 *floor)
{
	Limits copy = {0};
	Waited waited = {0};
	Admission admission;

	layout_switch_require(layout);
	*floor = database_mark_read().floor;
	admission_decide(layout, requested, &copy, &waited, &admission);
	if (admission.shard < 0)
	{
		waited.for_claim = PG_INT64_MAX;
		admission_decide(layout, requested, &copy, &waited, &admission);
	}

	/* Only another attempt can tell whether a failed write still fails. */
	if (!admission.unclaimed && copy.file.write_begun &&
		admission.step.time >= copy.file.mark)
		mark_file_retry();
}

/*
 * Returns the id time up to which the limits of an earlier transaction still
 * hold, or 0 if they do not.  The gate tells of every change to the limits but
 * one: a restore or WAL replay writes the database's mark without closing it.
 */
static int64
resume(void)
{
	DatabaseMark seen;

	if (!limits_proven || !database_mark_peek(&seen) ||
		seen.floor != limits.database.floor)
		return 0;
	limits.database = seen;
	return within_limits(mark_file_renew_at(&limits.file));
}

static pg_noinline int64
next_slowly(const Layout *layout, int64 requested)
{
	int64 id;

	settings_require();
	shmem_require();

	/* A worker's ids would be missing from the database's mark. */
	if (IsParallelWorker())
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
				errmsg("cannot generate snowflake ids in a parallel worker"),
				errhint("Mark the calling function PARALLEL RESTRICTED."));

	slot_take();
	pending_take();
	hot_until = 0;
	limits_proven = false;
	PG_TRY();
	{
		id = draw_or_wait(layout, requested);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_QUERY_CANCELED)
			slot_count(COUNT_REFUSALS);
		PG_RE_THROW();
	}
	PG_END_TRY();
	hot_until = within_limits(limits.file.renew_at);
	limits_proven = true;
	return id;
}

static int64
draw_or_wait(const Layout *layout, int64 requested)
{
	Waited waited = {0};
	bool counted = false;

	for (;;)
	{
		Admission admission;
		int64 id;

		CHECK_FOR_INTERRUPTS();
		admission_decide(layout, requested, &limits, &waited, &admission);

		if (admission.shard >= 0 && admission.step.verdict == STEP_WAIT)
			waited.for_clock +=
				nap(clock_nap(admission.step.wait), "SnowflakeClock");
		else if (admission.shard >= 0 && renew_file_mark(&admission, &waited))
			continue;
		else if (admission.unclaimed)
		{
			claim_request();
			waited.for_claim += nap(CLAIM_NAP, "SnowflakeLease");
		}
		else if ((id = draw(layout, requested, &admission)) >= 0)
			return id;
		else
			continue;

		if (!counted)
			slot_count(COUNT_WAITS);
		counted = true;
	}
}

/*
 * Returns false if the file's mark needs no renewal.  A call renews the mark
 * ahead of need only once.  The mark also tells the lease worker how far to
 * claim.
 */
static bool
renew_file_mark(const Admission *admission, Waited *waited)
{
	if (admission->step.time <
		(waited->for_mark ? limits.file.mark : limits.file.renew_at))
		return false;
	mark_file_cover(admission->step.time, admission->now, &limits.file);
	waited->for_mark = true;
	waited->mark_clock = admission->now;
	return true;
}

/* Returns -1 if another backend or a change of the limits came between. */
static int64
draw(const Layout *layout, int64 requested, const Admission *admission)
{
	origin_record(admission->shard, requested == OWN_SHARD);
	if (admission->step.time >= database_mark_until(&limits.database))
		database_mark_cover(admission->step.time, limits.version,
							&limits.database);
	return take_position(layout, admission->shard, admission->now,
						 within_limits(limits.file.mark));
}

/*
 * Take the cursor's next position if its time is before "until", and return
 * the id; otherwise -1.  "now" was read after the call began.
 */
static pg_attribute_always_inline int64
take_position(const Layout *layout, int32 shard, int64 now, int64 until)
{
	pg_atomic_uint64 *cursor = cursor_for(layout, shard);
	uint64 old = pg_atomic_read_u64(cursor);
	Step step;

	/* cursor_table_lower() relies on our seeing the gate after the cursor. */
	pg_read_barrier();
	do
	{
		step = cursor_step(layout, &settings.clock, old, now, limits.floor,
						   limits.lane, 0);
		if (unlikely(step.verdict != STEP_ISSUE || step.time >= until ||
					 gate_version() != limits.version))
			return -1;
		pending_announce(step.time,
						 step.time > now ||
							 (step.position >> (layout->sequence_bits - 1) &
							  1),
						 layout->sequence_bits);
	} while (!pg_atomic_compare_exchange_u64(cursor, &old, step.position));

	/* The swap is a full barrier, and so is closing the gate. */
	if (unlikely(gate_version() != limits.version))
		return -1;

	database_mark_drawn = Max(database_mark_drawn, step.time);
	return cursor_id(layout, step.position, shard);
}

/* Cuts a time short at the database's mark, and at the end of the claim. */
static int64
within_limits(int64 time)
{
	int64 until = database_mark_until(&limits.database);

	if (limits.claim.shard >= 0)
		until = Min(until, limits.claim.until);
	return Min(time, until);
}

/*
 * A burst that has used up the drift sleeps a little longer than it must, if
 * it may.  It loses nothing, since the cursor stays ahead of the clock.  It
 * wakes far less often, and leaves room for other sessions meanwhile.
 */
static int64
clock_nap(int64 wait)
{
	int64 longer = wait + settings.clock.max_drift / 64;

	return Min(Max(wait, Min(longer, settings.clock.max_wait)),
			   LONGEST_CLOCK_NAP);
}

/* Returns how long we slept, in ms. */
static int64
nap(int64 ms, const char *event)
{
	int64 start = clock_steady();
	int woken =
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, ms,
				  wait_event_named(event));

	ResetLatch(MyLatch);
	return woken & WL_TIMEOUT ? ms : Min(ms, clock_steady() - start);
}

/* Subtransactions are ignored: an aborted one has still handed out ids. */
void
generator_end_transaction(bool is_committing)
{
	if (database_mark_drawn >= 0 && is_committing)
		database_mark_commit();
	database_mark_drawn = -1;
	hot_until = 0;
}
