/*
 * mark_file.c
 *		The server's mark, which carries uniqueness across restarts.
 *
 * The invariant: shared->state.mark rises only after the file durably holds
 * that value, and no id is issued whose time is not before it.
 *
 * The write lock serializes all writing of the file, and the gate's lock
 * guards the state.  So while one backend syncs the file, others whose ids are
 * below the old mark carry on.  A backend that reaches the mark records the
 * time it needs, and waits.  The next write moves the mark past all such
 * times.  A backend thus waits for at most the sync that is under way and the
 * next one, however slow the disk is.  No backend queues on the write lock
 * itself, since that wait could not be cancelled.
 */
#include "postgres.h"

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
 * An error releases the write lock without waking the waiters, so they poll at
 * this interval.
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

/*
 * The state, for modules that are being attached.  It takes no lock, since the
 * postmaster cannot.
 */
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

/* The caller has closed the gate.  The floor is not past the mark. */
void
mark_file_raise_floor(int64 floor)
{
	shared->state.floor = Max(shared->state.floor, floor);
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

/*
 * Like mark_file_state(), but reads a file that was unreadable again, and
 * raises an error if it still is.
 */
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

/*
 * How far the clock has been set forward since the mark was last written, or
 * the run began.
 */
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
 * caller computed that time from its copy "file" and from the clock reading
 * "now", which has passed the check for leaps.  While the time is still below
 * the old mark, we neither wait for another writer nor raise an error.  If the
 * marks were reset since the copy was taken, we do nothing.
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
		 * A call that has waited for one sync returns, and does not start
		 * another sync for other backends.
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
 * the mark without moving it, and does nothing if another backend is writing.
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

/*
 * Put a new file in place of one that is unreadable.  The write lock is held.
 */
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
 * Lower the mark in memory, and accept the clock's present reading as right.
 * Returns the old mark.  The caller holds the write lock and has closed the
 * gate, and goes on to mark_file_save().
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
 * The first call only joins the queue and returns at once, so the caller must
 * test its condition again.
 */
static void
await_unlock(void)
{
	ConditionVariableTimedSleep(&shared->unlocked, WRITER_POLL_MS,
								wait_event_named("SnowflakeMarkFile"));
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

	/*
	 * Another backend may have moved or reset the mark before we got the lock.
	 */
	if (state->resets != file->resets ||
		(time < state->mark && state->mark != file->mark))
		return;

	/*
	 * Limit the wanted time, since a backend may have recorded it while the
	 * clock was wrong.
	 */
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
 * The mark that we read may never have been synced.  That is safe: every new
 * id is at or past that mark, so the first one has the file written and synced
 * again.
 */
static void
start_from(int64 mark)
{
	shared->state.readable = true;
	shared->state.floor = mark;
	set_mark(mark);
}

/*
 * Keep the offset over a crash restart, so that a clock which had leapt is
 * still refused afterwards.
 */
static void
keep_clock_offset(int code, Datum arg)
{
	kept_clock_offset = shared->state.clock_offset;
}
