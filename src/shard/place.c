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

#include "shard/place.h"

static void observe_machine(Place *here);
static bool identify_directory(const char *path, Place *place);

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

/* The birth time stays 0 where the system or the file system keeps none. */
static bool
identify_directory(const char *path, Place *place)
{
	struct stat status;
#ifdef STATX_BTIME
	struct statx more;

	if (statx(AT_FDCWD, path, 0, STATX_BTIME, &more) == 0 &&
		(more.stx_mask & STATX_BTIME))
		place->birth =
			more.stx_btime.tv_sec * 1000000000 + more.stx_btime.tv_nsec;
#endif
	if (stat(path, &status) != 0)
		return false;
	place->device = status.st_dev;
	place->inode = status.st_ino;
	return true;
}
