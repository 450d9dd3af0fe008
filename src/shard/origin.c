/*
 * origin.c
 *		Stops a copy of a server from drawing from its source's shards.
 *
 * The file snowflake.origin holds the place where this data directory last
 * ran, and the shards that it has used.  Every copy of the directory carries
 * the file along.  pure/origin_record.c compares that place with the present
 * one, and we store its verdict at once, so that restarts and further copies
 * cannot lose it.
 *
 * The record is judged before the first id of each run.  A preloaded library
 * also judges it when the server starts, since a standby may be promoted and
 * restarted, or a copy be copied again, before anyone asks for an id.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "state/shmem.h"
#include "shard/origin.h"
#include "shard/place.h"

#define ORIGIN_TEMP_FILE ORIGIN_FILE ".tmp"

/* How often the worker looks whether a standby has reached a primary, in ms. */
#define WATCH_INTERVAL 100

Origin *origin;

static void note_streaming(int code, Datum arg);
static void refresh(void);
static void judge(Place *here, Signs *signs);
static bool load(const Place *here);
static void add_own(int32 shard);
static bool write_file(OriginRecord *record, int elevel);
static void save_changes(void);

/* Called when the library is preloaded. */
void
origin_init(void)
{
	BackgroundWorker worker = {.bgw_name = "snowflake standby watcher",
							   .bgw_type = "snowflake standby watcher",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS,
							   .bgw_start_time = BgWorkerStart_PostmasterStart,
							   .bgw_restart_time = 1,
							   .bgw_library_name = "snowflake",
							   .bgw_function_name = "snowflake_watcher_main"};

	if (!settings_leased() && access(STANDBY_SIGNAL_FILE, F_OK) == 0)
		RegisterBackgroundWorker(&worker);
}

/*
 * Some standbys count as copies until they have streamed from a primary.  That
 * they did must be saved, since the primary may be gone at the next start. The
 * server has no hook for that moment, so this worker waits for it and exits.
 */
void
snowflake_watcher_main(Datum arg)
{
	bool is_last = false;

	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	BackgroundWorkerUnblockSignals();
	while (!is_last && origin->record.standing == VERDICT_WAITING)
	{
		int events =
			WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_POSTMASTER_DEATH,
					  WATCH_INTERVAL, PG_WAIT_EXTENSION);

		ResetLatch(MyLatch);
		is_last = (events & WL_POSTMASTER_DEATH) || ShutdownRequestPending ||
				  !RecoveryInProgress();
		LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
		note_streaming(0, 0);
		LWLockRelease(shmem_lock(LOCK_ORIGIN));
	}
}

void
origin_attach(void)
{
	Place here;
	Signs signs;

	if (!shmem_attach("snowflake origin", sizeof(Origin), (void **) &origin) ||
		settings_leased() || !settings.preloaded)
		return;
	place_observe(true, &here, &signs);
	if (IsPostmasterEnvironment)
	{
		judge(&here, &signs);
		on_shmem_exit(note_streaming, 0);
	}
	else if (here.recovery != RECOVERY_NOT_NEEDED && load(&here))
	{
		/*
		 * Patroni lets a directory recover in single-user mode, and only then
		 * makes it a standby.  So give no verdict yet, but keep the next start
		 * from believing that the server was stopped cleanly.
		 */
		origin->is_unsaved |= origin->record.last.recovery != 0;
		origin->record.last.recovery = 0;
		save_changes();
	}
}

/* On a standby, the answer is the one that a promotion would now give. */
Ownership
origin_ownership(int32 shard)
{
	const OriginRecord *record = &origin->record;

	refresh();
	if (shard_set_has(&record->copied, shard))
		return SHARD_COPIED;
	if (!shard_set_has(&record->own, shard))
		return SHARD_UNUSED;
	if (record->standing == VERDICT_WAITING)
		return SHARD_COPIED;
	return shard_set_has(&record->doubted, shard) ? SHARD_DOUBTED : SHARD_OWN;
}

/* Describes a shard that is doubted or copied. */
char *
origin_problem(int32 shard)
{
	if (origin->is_damaged)
		return psprintf("snowflake origin file \"%s\" is unreadable, so this server may be a copy of another that used shard %d",
						ORIGIN_FILE, shard);
	return psprintf(shard_set_has(&origin->record.doubted, shard)
						? "this server has moved, or is a copy of another that used snowflake shard %d"
						: "this server is a copy of another that used snowflake shard %d",
					shard);
}

/* "is_settable" says that the shard comes from snowflake.shard_id. */
char *
origin_hint(bool is_settable)
{
	return psprintf("If no other server uses the shard, or ever will again, run \"SELECT snowflake_accept_copy();\" as a superuser. Otherwise this server needs another. %s%s.",
					is_settable
						? psprintf("%s, with a number N that no other server has",
								   settings_shard_advice())
						: "Give it other shards in its configuration",
					origin->is_damaged ? ", and accept after that" : "");
}

/* Raises an error if the shard may not be used.  Only the log names a path. */
void
origin_check(int32 shard, bool is_settable)
{
	if (origin_ownership(shard) == SHARD_COPIED &&
		settings.on_copy == ON_COPY_REFUSE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s", origin_problem(shard)),
				origin->is_damaged ? 0
								   : errdetail_log("It was copied from %s.",
												   origin->record.source),
				errhint("%s", origin_hint(is_settable)));
}

/* Called after origin_check(), and before an id is drawn from the shard. */
void
origin_record(int32 shard, bool is_own_shard)
{
	bool is_suspect;

	if (shard_set_has(&origin->cleared, shard))
		return;
	is_suspect = origin_ownership(shard) >= SHARD_DOUBTED &&
				 settings.on_copy != ON_COPY_ALLOW;

	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	if (is_own_shard && !shard_set_has(&origin->used, shard))
		ereport(LOG,
				errmsg("snowflake is generating ids with shard %d", shard),
				errhidestmt(true), errhidecontext(true));
	if (is_suspect && !origin->is_reported)
	{
		origin->is_reported = true;
		ereport(LOG, errmsg("snowflake: %s", origin_problem(shard)),
				errhint("The two can issue the same ids. Run snowflake_check() for the remedy."),
				errhidestmt(true), errhidecontext(true));
	}
	if (!settings_leased())
		add_own(shard);
	save_changes();
	shard_set_add(&origin->used, shard);
	if (!shard_set_has(&origin->record.copied, shard))
		shard_set_add(&origin->cleared, shard);
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
}

/* Makes the doubted and copied shards our own, and replaces a damaged file. */
void
origin_accept(void)
{
	OriginRecord accepted;

	if (settings_leased())
		return;
	refresh();
	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	accepted = origin->record;
	if (origin->is_damaged)
	{
		accepted.copied = origin->used;
		if (settings.shard_id >= 0)
			shard_set_add(&accepted.copied,
						  settings_whole_shard(settings.shard_id));
	}
	origin_adopt(&accepted);
	write_file(&accepted, ERROR);
	origin->record = accepted;
	origin->is_damaged = origin->is_unsaved = false;
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
	ereport(LOG,
			errmsg("snowflake: this server has accepted the shards that it was copied with"));
}

/* Tries again to write the file, if that has failed. */
bool
origin_is_saved(void)
{
	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	save_changes();
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
	return !origin->is_unsaved;
}

/*
 * Saves that a standby has found its primary.  The postmaster calls this too,
 * at the end of a run, since the worker may have been stopped or had no slot.
 */
static void
note_streaming(int code, Datum arg)
{
	if (origin->record.standing != VERDICT_WAITING || !place_has_connected())
		return;
	origin->record.standing = VERDICT_HEIR;
	origin->is_unsaved = true;
	save_changes();
}

/* A standby's verdict can still change, and a damaged file can be repaired. */
static void
refresh(void)
{
	Place here;
	Signs signs;

	if (origin->is_final || settings_leased())
	{
		pg_read_barrier();
		return;
	}
	place_observe(false, &here, &signs);
	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	if (!origin->is_final)
	{
		judge(&here, &signs);
		pg_write_barrier();
		origin->is_final = !signs.is_standby && !origin->is_damaged;
	}
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
}

static void
judge(Place *here, Signs *signs)
{
	OriginRecord judged;
	OriginVerdict verdict;

	if (!origin->is_judged && !load(here))
		return;
	judged = origin->record;
	if (here->recovery == RECOVERY_NOT_NEEDED)
		here->recovery = judged.last.recovery;
	signs->is_same_run = origin->is_judged;
	signs->old_path = place_revisit(&judged.last, here);
	verdict = origin_judge(&judged, here, signs);
	origin_apply(&judged, verdict, here, signs->is_standby);
	if (verdict >= VERDICT_MOVED && !origin->is_judged)
		ereport(LOG,
				errmsg("snowflake: this data directory last ran elsewhere, on %s",
					   judged.source),
				errhidestmt(true), errhidecontext(true));

	/* Until a shard has been used, there is no file and no need of one. */
	origin->is_unsaved |=
		*judged.format != '\0' &&
		memcmp(&judged, &origin->record, sizeof(judged)) != 0;
	origin->record = judged;
	origin->is_judged = true;

	/*
	 * A standby that is older than its primary's first id was given no shard
	 * in the file.  Without one, its backups would not be known for copies.
	 */
	if (judged.standing == VERDICT_HEIR && settings.shard_id >= 0 &&
		settings.shard_source == SOURCE_SETTING)
		add_own(settings_whole_shard(settings.shard_id));
	save_changes();
}

/* Reads the file into shared memory.  Returns false if it is unreadable. */
static bool
load(const Place *here)
{
	int fd = BasicOpenFile(ORIGIN_FILE, O_RDONLY | PG_BINARY);
	bool is_missing = fd < 0 && errno == ENOENT;
	char bytes[sizeof(OriginRecord) + 1];
	ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof(bytes));
	OriginRecord record;
	bool is_readable = origin_parse(bytes, size, &record);

	if (fd >= 0)
		close(fd);
	if (!is_readable && origin_parse_format1(bytes, size, here, &record))
		is_readable = origin->is_unsaved = true;

	if (!is_readable)
	{
		record = (OriginRecord){.last = *here, .home = *here};
		record.home.upstream = 0;
		if (!is_missing)
			memset(&record.copied, 0xff, sizeof(record.copied));
	}
	origin->record = record;
	origin->is_damaged = !is_readable && !is_missing;
	return !origin->is_damaged;
}

static void
add_own(int32 shard)
{
	if (shard_set_has(&origin->record.own, shard) ||
		shard_set_has(&origin->record.copied, shard))
		return;
	shard_set_add(&origin->record.own, shard);
	origin->is_unsaved = true;
}

/* A full disk is no reason to refuse ids, so snowflake_check() reports it. */
static void
save_changes(void)
{
	if (origin->is_unsaved)
		origin->is_unsaved = !write_file(&origin->record, LOG);
}

/* A power cut leaves the old file or the whole new one. */
static bool
write_file(OriginRecord *record, int elevel)
{
	int fd = BasicOpenFile(ORIGIN_TEMP_FILE,
						   O_WRONLY | O_CREAT | O_TRUNC | PG_BINARY);
	bool done;
	int error;

	origin_seal(record);
	errno = fd < 0 ? errno : ENOSPC; /* a short write sets none */
	done = fd >= 0 && write(fd, record, sizeof(*record)) == sizeof(*record) &&
		   pg_fsync(fd) == 0 && rename(ORIGIN_TEMP_FILE, ORIGIN_FILE) == 0;
	error = errno;
	if (fd >= 0)
		close(fd);
	errno = error;
	if (!done)
		ereport(elevel, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", ORIGIN_FILE),
				errhint("Check the data directory's free space and permissions."));
	return done && fsync_fname_ext(".", true, false, elevel) == 0;
}
