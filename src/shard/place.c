/*
 * place.c
 *		Gathers the evidence on which a data directory is judged to be a copy.
 *
 * "is_starting" says that the caller is the postmaster, before WAL replay.
 * The working directory of every server process is the data directory.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/xlog.h"
#include "access/xlogrecovery.h"
#include "common/controldata_utils.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/postmaster.h"
#include "replication/walreceiver.h"
#include "storage/fd.h"

#include "state/mark_io.h"
#include "shard/place.h"

#define OPTIONS_FILE "postmaster.opts"

static TimeLineID backup_timeline(void);
static void observe_machine(Place *here);
static bool identify_directory(const char *path, Place *place);
static int64 birth_of(const char *path);
static int64 nanoseconds(struct timespec time);

void
place_observe(bool is_starting, Place *here, Signs *signs)
{
	*here = (Place){.system = GetSystemIdentifier(), .port = PostPortNumber};
	*signs = (Signs){.can_restore = *recoveryRestoreCommand != '\0'};
	observe_machine(here);
	if (*PrimaryConnInfo != '\0')
		here->upstream = 1 | hash_bytes((unsigned char *) PrimaryConnInfo,
										(int) strlen(PrimaryConnInfo));

	if (is_starting)
	{
		ControlFileData *control = get_controlfile(DataDir, &(bool){0});

		signs->is_standby = access(STANDBY_SIGNAL_FILE, F_OK) == 0;
		here->timeline = Max(control->checkPointCopy.ThisTimeLineID,
							 control->minRecoveryPointTLI);
		if (control->state == DB_SHUTDOWNED ||
			control->state == DB_SHUTDOWNED_IN_RECOVERY)
			here->recovery = RECOVERY_NOT_NEEDED;
		pfree(control);
	}
	else
	{
		signs->is_standby = RecoveryInProgress();
		if (signs->is_standby)
			GetXLogReplayRecPtr(&here->timeline);
		else
			here->timeline = GetWALInsertionTimeLine();

		/* The server resets its statistics whenever it recovers. */
		here->recovery = pgstat_fetch_stat_archiver()->stat_reset_timestamp;

		/* This position is set when streaming is asked for, and never cleared.
		 */
		signs->has_tried = GetWalRcvFlushRecPtr(NULL, NULL) != 0;
		signs->has_connected = place_has_connected();
	}
	signs->has_tried |=
		here->upstream != 0 && access(STANDBY_SIGNAL_FILE, F_OK) == 0;
}

/* Has this run reached a primary?  The port stays set when streaming ends. */
bool
place_has_connected(void)
{
	return WalRcv->sender_port != 0;
}

OldPath
place_revisit(const Place *then, const Place *here)
{
	Place found = {0};

	if (!identify_directory(then->path, &found))
		return errno == ENOENT ? OLD_PATH_GONE : OLD_PATH_OTHER;
	return found.inode == here->inode && found.birth == here->birth &&
				   found.device != here->device
			   ? OLD_PATH_TWIN
			   : OLD_PATH_OTHER;
}

/*
 * Is this the first run of a restored base backup?  Each start writes the
 * options file, and recovery then renames the backup's label.  A chown since
 * the start looks like that renaming, but has changed the options file too.
 */
bool
place_is_newly_restored(bool is_starting)
{
	struct stat options;
	struct stat label;

	if (is_starting)
		return access(BACKUP_LABEL_FILE, F_OK) == 0;
	return stat(OPTIONS_FILE, &options) == 0 &&
		   stat(BACKUP_LABEL_OLD, &label) == 0 &&
		   nanoseconds(options.st_ctim) == nanoseconds(options.st_mtim) &&
		   nanoseconds(label.st_ctim) >= nanoseconds(options.st_mtim);
}

/*
 * Are these files a copy from which no id has been drawn?  Drawing writes the
 * mark file, so we ask whether that was last written before the copy came to
 * be.  Without birth times the answer is no.
 */
bool
place_is_unused_copy(const Place *here, const Signs *signs)
{
	struct stat mark;

	if (stat(MARK_FILE, &mark) != 0)
		return false;

	/* In a copy that keeps its times, a file was written before its birth. */
	if (access(BACKUP_LABEL_OLD, F_OK) != 0)
		return nanoseconds(mark.st_mtim) < birth_of(MARK_FILE);

	/* By this sign origin_judge() knows a standby that has been promoted. */
	if (here->upstream != 0 && !signs->can_restore &&
		here->timeline > backup_timeline())
		return false;

	/* Base backups leave this file out, so it was born at the first start. */
	return nanoseconds(mark.st_mtim) < birth_of(OPTIONS_FILE);
}

/* Returns the timeline on which the restored backup was taken, or 0. */
static TimeLineID
backup_timeline(void)
{
	FILE *label = AllocateFile(BACKUP_LABEL_OLD, "r");
	char name[9] = "";

	if (label == NULL)
		return 0;
	if (fscanf(label, "START WAL LOCATION: %*s (file %8s", name) != 1)
		*name = '\0';
	FreeFile(label);
	return (TimeLineID) strtoul(name, NULL, 16);
}

static void
observe_machine(Place *here)
{
	int fd = BasicOpenFile("/proc/sys/kernel/random/boot_id", O_RDONLY);

	if (fd < 0 || read(fd, here->boot, sizeof(here->boot) - 1) < 0)
		*here->boot = '\0';
	if (fd >= 0)
		close(fd);
	gethostname(here->host, sizeof(here->host) - 1);

	/* Unlike DataDir, the working directory has no symbolic link in it. */
	if (getcwd(here->path, sizeof(here->path)) == NULL)
		strlcpy(here->path, DataDir, sizeof(here->path));
	identify_directory(".", here);
}

static bool
identify_directory(const char *path, Place *place)
{
	struct stat status;

	place->birth = birth_of(path);
	if (stat(path, &status) != 0)
		return false;
	place->device = status.st_dev;
	place->inode = status.st_ino;
	return true;
}

/* Returns a file's birth time in ns, or 0 if that is not known. */
static int64
birth_of(const char *path)
{
#ifdef STATX_BTIME
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 &&
		(status.stx_mask & STATX_BTIME))
		return status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec;
#endif
	return 0;
}

static int64
nanoseconds(struct timespec time)
{
	return (int64) time.tv_sec * 1000000000 + time.tv_nsec;
}
