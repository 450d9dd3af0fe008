/*
 * mark_file.c
 *		The server's mark, which carries uniqueness across restarts.
 *
 * The invariant: shared->state.mark rises only after the file durably holds
 * that value, and no id is issued whose time is not before it.
 *
 * The write lock serializes all writing of the file, and the gate's lock
 * guards the state.  So backends that are still covered carry on while one of
 * them syncs.  One that is not covered notes the time that it needs, and each
 * writer covers all that were noted.  It thus waits for at most the sync that
 * is under way and the next, however slow the disk.  Nobody queues on the
 * write lock itself, since that wait could not be cancelled.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/condition_variable.h"
#include "storage/ipc.h"
#include "utils/wait_event.h"

#include "common/clock.h"
#include "common/compat.h"
#include "common/settings.h"
#include "state/gate.h"
#include "state/mark_file.h"
#include "state/mark_io.h"
#include "state/shmem.h"

/*
 * An error frees the write lock without waking anyone, so look again this
 * soon.
 */
#define WRITER_POLL_MS 50

typedef struct MarkShared
{
	FileMark state;
	pg_atomic_uint64 mark; /* a copy of state.mark, to be read without a lock */
	int64 wanted; /* the latest id time that a backend waits to draw */
	ConditionVariable unlocked;
	bool name_synced; /* is the directory entry known to be durable? */
} MarkShared;

static MarkShared *shared;
static int64 kept_clock_offset; /* in the postmaster; 0: none */

static bool try_lock(void);
static void await_unlock(void);
static void renew(int64 time, int64 clock_offset, const FileMark *file);
static void set_mark(int64 mark);
static void start_from(int64 mark);
static void keep_clock_offset(int code, Datum arg);

void
mark_file_attach(void)
{
	int64 mark;

	if (!shmem_attach("snowflake mark", sizeof(MarkShared), (void **) &shared))
		return;
	pg_atomic_init_u64(&shared->mark, 0);
	ConditionVariableInit(&shared->unlocked);
	shared->state.clock_offset =
		kept_clock_offset ? kept_clock_offset : clock_now() - clock_steady();
	if (settings.preloaded)
		on_shmem_exit(keep_clock_offset, 0);
	if (mark_io_read(WARNING, &mark))
		start_from(mark);
}

/* For other modules that are being attached: the postmaster takes no lock. */
FileMark
mark_file_at_start(void)
{
	return shared->state;
}

FileMark
mark_file_state(void)
{
	FileMark state;

	gate_lock(LW_SHARED);
	state = shared->state;
	gate_unlock();

	state.renew_at =
		state.write_begun
			? state.mark
			: Max(state.floor, state.mark - settings.clock.reserve / 2);
	return state;
}

/*
 * The id time from which the mark is due for renewal: the second half of the
 * reserve.  Takes no lock, and holds while the gate's version is the one at
 * which "file" was copied.
 */
int64
mark_file_renew_at(const FileMark *file)
{
	int64 mark = (int64) pg_atomic_read_u64(&shared->mark);

	return Max(file->floor, mark - settings.clock.reserve / 2);
}

/* As above, but a file that was unreadable is tried again, or is an error. */
FileMark
mark_file_require(void)
{
	FileMark state = mark_file_state();
	int64 mark;

	if (state.readable)
		return state;

	mark_io_read(ERROR, &mark);
	gate_lock(LW_EXCLUSIVE);
	if (!shared->state.readable)
		start_from(mark);
	gate_unlock();
	return mark_file_state();
}

/* How far the clock has been set forward since we last believed it. */
int64
mark_file_clock_step(const FileMark *file, int64 now)
{
	return now - clock_steady() - file->clock_offset;
}

/*
 * A step that only brings the clock up to the mark or the floor is no leap,
 * but the correction of a clock that was behind.
 */
bool
mark_file_leapt(const FileMark *file, int64 now, int64 floor)
{
	int64 limit = settings_leap_limit();

	return now - Max(file->mark, floor) > limit &&
		   mark_file_clock_step(file, now) > limit;
}

/*
 * Move the mark a reserve past an id time that has reached renew_at.  The
 * caller worked out that time from its copy "file", and from a clock reading
 * "now" that it believes.  While the old mark covers the time, we neither wait
 * for another writer nor fail.  After a reset we do nothing.
 */
void
mark_file_cover(int64 time, int64 now, const FileMark *file)
{
	int64 clock_offset = now - clock_steady();

	for (;;)
	{
		bool is_stale;
		bool is_covered;

		gate_lock(LW_EXCLUSIVE);
		is_stale = shared->state.resets != file->resets;
		is_covered = time < shared->state.mark;
		if (!is_stale && !is_covered)
			shared->wanted = Max(shared->wanted, time);
		gate_unlock();

		/*
		 * A call that has waited for one sync does not start another for
		 * others' sake.
		 */
		if (is_stale || (is_covered && time >= file->mark))
			break;
		if (try_lock())
		{
			ConditionVariableCancelSleep();
			renew(time, clock_offset, file);
			mark_file_unlock();
			break;
		}
		if (is_covered)
			break;
		await_unlock();
	}
	ConditionVariableCancelSleep();
}

/*
 * Raise an error if the last write failed and another still does.  This writes
 * the mark as it stands, and leaves it to a writer that is at work.
 */
void
mark_file_retry(void)
{
	if (!try_lock())
		return;
	if (mark_file_state().write_begun)
	{
		mark_file_save();
		gate_lock(LW_EXCLUSIVE);
		shared->state.write_begun = false;
		gate_unlock();
	}
	mark_file_unlock();
}

/* The wait can be cancelled. */
void
mark_file_lock(void)
{
	while (!try_lock())
		await_unlock();
	ConditionVariableCancelSleep();
}

void
mark_file_unlock(void)
{
	LWLockRelease(shmem_lock(LOCK_MARK_FILE));
	ConditionVariableBroadcast(&shared->unlocked);
}

/* Put a new file in place of one that is unreadable.  The write lock is held. */
void
mark_file_replace(int64 mark)
{
	mark_io_write(mark, true, &shared->name_synced, ERROR);
	gate_lock(LW_EXCLUSIVE);
	if (!shared->state.readable)
		start_from(mark);
	gate_unlock();
}

/*
 * Lower the mark in memory, and believe the clock.  Returns the old mark.  The
 * caller holds the write lock and has closed the gate, and goes on to
 * mark_file_save().
 */
int64
mark_file_lower(int64 mark)
{
	FileMark *state = &shared->state;
	int64 old = state->mark;

	state->floor = Min(state->floor, mark);
	set_mark(Min(state->mark, mark));
	state->clock_offset = clock_now() - clock_steady();
	state->resets++;
	shared->wanted = 0;
	return old;
}

/* If this fails the file is at worst too high.  The write lock is held. */
void
mark_file_save(void)
{
	mark_io_write(shared->state.mark, false, &shared->name_synced, ERROR);
}

static bool
try_lock(void)
{
	return LWLockConditionalAcquire(shmem_lock(LOCK_MARK_FILE), LW_EXCLUSIVE);
}

/*
 * The first call only joins the queue, so the caller tests its condition
 * again.
 */
static void
await_unlock(void)
{
	static uint32 wait_event;

	if (wait_event == 0)
		wait_event = wait_event_named("SnowflakeMarkFile");
	ConditionVariableTimedSleep(&shared->unlocked, WRITER_POLL_MS, wait_event);
}

/* The write lock is held, so nobody else can move the mark or reset it. */
static void
renew(int64 time, int64 clock_offset, const FileMark *file)
{
	FileMark *state = &shared->state;
	int64 wanted = settings.clock.max_drift < 0
					   ? TIME_END
					   : clock_now() + settings.clock.max_drift;
	int64 mark;

	/* Someone may have done either before we got the lock. */
	if (state->resets != file->resets ||
		(time < state->mark && state->mark != file->mark))
		return;

	/* A backend that has given up may have wanted a time by a wrong clock. */
	gate_lock(LW_EXCLUSIVE);
	wanted = Min(wanted, shared->wanted);
	shared->wanted = 0;
	mark = Min(Max(time, wanted) + settings.clock.reserve, TIME_END);
	mark = Max(mark, state->mark);
	state->write_begun = true;
	gate_unlock();

	if (!mark_io_write(mark, false, &shared->name_synced,
					   time < state->mark ? LOG : ERROR))
		return;
	gate_lock(LW_EXCLUSIVE);
	set_mark(mark);
	state->clock_offset = clock_offset;
	state->write_begun = false;
	state->writes++;
	gate_unlock();
}

static void
set_mark(int64 mark)
{
	shared->state.mark = mark;
	pg_atomic_write_u64(&shared->mark, mark);
}

/*
 * What we read may never have been synced.  No id relies on it: all are at or
 * past the floor, so the first one has the mark written anew.
 */
static void
start_from(int64 mark)
{
	shared->state.readable = true;
	shared->state.floor = mark;
	set_mark(mark);
}

/* A crash restart is no reason to believe a clock that we did not before. */
static void
keep_clock_offset(int code, Datum arg)
{
	kept_clock_offset = shared->state.clock_offset;
}
