/*
 * mark_file.c
 *		The server's mark, which carries uniqueness across restarts.
 *
 * The invariant: shared->state.mark rises only after the file durably holds
 * that value, and no id is issued whose time is not before it.
 *
 * The write lock serializes all use of the file.  The state is changed under
 * both it and the gate's lock, so either is enough for reading, and backends
 * that are still covered carry on while one of them syncs.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/fd.h"
#include "storage/ipc.h"
#include "utils/wait_event.h"

#include "pure/mark_image.h"
#include "common/clock.h"
#include "common/compat.h"
#include "common/gate.h"
#include "common/settings.h"
#include "common/shmem.h"
#include "state/mark_file.h"

/* Not under global/, where pg_checksums would take it for a relation. */
#define MARK_FILE "snowflake.mark"
#define MARK_TEMP_FILE MARK_FILE ".tmp"

typedef struct MarkShared
{
	LWLock *write_lock;
	FileMark state;
	bool name_synced; /* is the directory entry known to be durable? */
} MarkShared;

static MarkShared *shared;
static int64 kept_clock_offset; /* in the postmaster; 0: none */

static bool read_mark(int elevel, int64 *mark);
static void start_from(int64 mark);
static bool write_mark(int64 mark, bool replace, int elevel);
static bool write_image(int fd, int64 mark);
static bool write_failed(const char *path, int elevel);
static void keep_clock_offset(int code, Datum arg);

void
mark_file_attach(void)
{
	int64 mark;

	if (!shmem_attach("snowflake mark", sizeof(MarkShared), (void **) &shared))
		return;
	shared->write_lock = shmem_lock(LOCK_MARK_FILE);
	shared->state.clock_offset =
		kept_clock_offset ? kept_clock_offset : clock_now() - clock_steady();
	on_shmem_exit(keep_clock_offset, 0);
	if (read_mark(WARNING, &mark))
		start_from(mark);
}

FileMark
mark_file_state(void)
{
	FileMark state;

	gate_lock(LW_SHARED);
	state = shared->state;
	gate_unlock();

	/* Renew in the second half of the reserve, as it is set now. */
	state.renew_at =
		state.write_begun
			? state.mark
			: Max(state.floor, state.mark - settings.clock.reserve / 2);
	return state;
}

/* As above, but a file that was unreadable is tried again, or is an error. */
FileMark
mark_file_require(void)
{
	FileMark state = mark_file_state();
	int64 mark;

	if (state.readable)
		return state;

	mark_file_lock();
	if (!shared->state.readable && read_mark(ERROR, &mark))
	{
		gate_lock(LW_EXCLUSIVE);
		start_from(mark);
		gate_unlock();
	}
	mark_file_unlock();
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
 * caller worked out that time from a clock reading "now" that it believes, at
 * this version of the gate.  While the old mark covers the time, we neither
 * queue behind another writer nor fail.
 */
void
mark_file_cover(int64 time, int64 now, uint64 version)
{
	FileMark *state = &shared->state;
	int64 mark = Min(time + settings.clock.reserve, TIME_END);
	int64 clock_offset = now - clock_steady();

	if (time >= mark_file_state().mark)
		mark_file_lock();
	else if (!LWLockConditionalAcquire(shared->write_lock, LW_EXCLUSIVE))
		return;

	/* Someone else may have renewed the mark, or reset it, meanwhile. */
	if (version == gate_version() && time >= mark_file_state().renew_at)
	{
		gate_lock(LW_EXCLUSIVE);
		state->write_begun = true;
		gate_unlock();

		if (write_mark(mark, false, time < state->mark ? LOG : ERROR))
		{
			gate_lock(LW_EXCLUSIVE);
			state->mark = mark;
			state->clock_offset = clock_offset;
			state->write_begun = false;
			state->writes++;
			gate_unlock();
		}
	}
	mark_file_unlock();
}

void
mark_file_lock(void)
{
	LWLockAcquire(shared->write_lock, LW_EXCLUSIVE);
}

void
mark_file_unlock(void)
{
	LWLockRelease(shared->write_lock);
}

/*
 * Lower the mark in memory, or put it in place of an unreadable file, and
 * believe the clock.  Returns the old mark, or 0.  The caller holds the write
 * lock and has closed the gate, and goes on to mark_file_save().
 */
int64
mark_file_lower(int64 mark)
{
	FileMark *state = &shared->state;
	int64 old = state->mark;

	if (!state->readable)
	{
		write_mark(mark, true, ERROR);
		start_from(mark);
	}
	state->floor = Min(state->floor, mark);
	state->mark = Min(state->mark, mark);
	state->clock_offset = clock_now() - clock_steady();
	return old;
}

/* If this fails the file is at worst too high.  The write lock is held. */
void
mark_file_save(void)
{
	write_mark(shared->state.mark, false, ERROR);
}

/* A missing file is a first start. */
static bool
read_mark(int elevel, int64 *mark)
{
	char image[MARK_IMAGE_SIZE];
	int fd = BasicOpenFile(MARK_FILE, O_RDONLY | PG_BINARY);
	ssize_t size;
	Cause cause;

	*mark = 0;
	if (fd < 0 && errno == ENOENT)
		return true;

	size = fd < 0 ? -1 : read(fd, image, sizeof(image));
	if (size < 0)
		snprintf(cause.text, sizeof(cause.text), "Reading it failed: %m.");
	if (fd >= 0)
		close(fd);
	if (size >= 0 && mark_image_parse(image, size, mark, &cause))
		return true;

	ereport(elevel, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("snowflake mark file \"%s\" is unreadable", MARK_FILE),
			errdetail("%s", cause.text),
			errhint("Make sure that the clock is right, then run snowflake_reset_mark() to replace the file."));
	return false;
}

/*
 * What we read may never have been synced.  No id relies on it: all are at or
 * past the floor, so the first one has the mark written anew.
 */
static void
start_from(int64 mark)
{
	shared->state.readable = true;
	shared->state.floor = shared->state.mark = mark;
}

/*
 * In place, unless the file is missing or to be replaced; then a crash leaves
 * the old file or the whole new one.  (durable_rename() would insist on
 * opening the old one, which may be the trouble.)
 */
static bool
write_mark(int64 mark, bool replace, int elevel)
{
	int fd = replace ? -1 : OpenTransientFile(MARK_FILE, O_WRONLY | PG_BINARY);

	if (replace || (fd < 0 && errno == ENOENT))
	{
		shared->name_synced = false;
		fd = OpenTransientFile(MARK_TEMP_FILE,
							   O_WRONLY | O_CREAT | O_TRUNC | PG_BINARY);
		if (!write_image(fd, mark))
			return write_failed(MARK_TEMP_FILE, elevel);
		if (rename(MARK_TEMP_FILE, MARK_FILE) != 0)
			return write_failed(MARK_FILE, elevel);
	}
	else if (!write_image(fd, mark))
		return write_failed(MARK_FILE, elevel);

	if (!shared->name_synced)
		shared->name_synced = fsync_fname_ext(".", true, false, elevel) == 0;
	return shared->name_synced;
}

/*
 * Write, sync and close a file; fd is negative if opening it failed.  A failed
 * sync is no reason to panic, since the next attempt writes every byte again.
 */
static bool
write_image(int fd, int64 mark)
{
	static uint32 wait_event;
	char image[MARK_IMAGE_SIZE];
	int error = 0;

	if (fd < 0)
		return false;
	if (wait_event == 0)
		wait_event = wait_event_named("SnowflakeMarkWrite");
	mark_image_build(mark, image);

	pgstat_report_wait_start(wait_event);
	errno = 0;
	if (write(fd, image, sizeof(image)) != sizeof(image) ||
		pg_fdatasync(fd) != 0)
		error = errno ? errno : ENOSPC; /* a short write sets none */
	pgstat_report_wait_end();
	CloseTransientFile(fd);

	errno = error;
	return error == 0;
}

static bool
write_failed(const char *path, int elevel)
{
	ereport(elevel, errcode_for_file_access(),
			errmsg("could not write snowflake mark file \"%s\": %m", path),
			errhint("Check the data directory's free space, permissions and disk. Ids resume once the file can be written."));
	return false;
}

/* A crash restart is no reason to believe a clock that we did not before. */
static void
keep_clock_offset(int code, Datum arg)
{
	kept_clock_offset = shared->state.clock_offset;
}
