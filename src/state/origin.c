/*
 * origin.c
 *		Notices that this data directory is a copy of another server's.
 *
 * The file snowflake.origin holds the place where the directory generated, and
 * the shards that it used there.  A server that finds another place in it
 * takes those shards for "copied": their source may be alive, and using them.
 * They stay so, through restarts and further copies, until someone accepts
 * them.  Any other shard becomes its own.
 *
 * A standby takes over the shards instead, since it is there to replace its
 * source.  So does a server that finds no file, or one that it cannot read.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/postmaster.h"
#include "replication/walreceiver.h"
#include "storage/fd.h"

#include "state/origin.h"
#include "state/shmem.h"

#define ORIGIN_FILE "snowflake.origin"
#define ORIGIN_TEMP_FILE ORIGIN_FILE ".tmp"
#define ORIGIN_FORMAT "snowflake origin 1"

Origin *origin;

static void arrive(OriginFile *file, const char *place);
static void describe_place(char *place, size_t size);
static bool has_run_as_standby(void);
static void move_shards(ShardSet *from, ShardSet *to);
static void add_shard(ShardSet *set, int32 shard);
static bool read_file(OriginFile *file);
static void write_file(const OriginFile *file, bool durably, int elevel);

void
origin_attach(void)
{
	OriginFile *file;
	char place[sizeof(file->place)] = "";

	if (!shmem_attach("snowflake origin", sizeof(Origin), (void **) &origin) ||
		settings_leased())
		return;
	file = &origin->file;
	describe_place(place, sizeof(place));
	if (!read_file(file))
		*file = (OriginFile){ORIGIN_FORMAT};
	else if (strcmp(file->place, place) != 0)
		arrive(file, place);
	memcpy(file->place, place, sizeof(place));
}

bool
origin_is_copy(int32 shard)
{
	return settings.on_copy != ON_COPY_ALLOW &&
		   shard_set_has(&origin->file.copied, shard);
}

/* Raise an error if the shard may not be used.  Only the log may name a path. */
void
origin_check(int32 shard)
{
	if (settings.on_copy == ON_COPY_REFUSE && origin_is_copy(shard))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg(COPY_MESSAGE, shard),
				errdetail_log("It was copied from %s.", origin->file.source),
				errhint(COPY_HINT));
}

/*
 * Called before an id is drawn from a shard.  A file that cannot be written is
 * no reason to refuse it, and nor is it worth a sync.
 */
void
origin_record(int32 shard, bool is_own_shard)
{
	OriginFile *file = &origin->file;

	if (shard_set_has(&origin->used, shard))
		return;

	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	if (is_own_shard && !shard_set_has(&origin->used, shard))
		ereport(LOG,
				errmsg("snowflake is generating ids with shard %d", shard),
				errhidestmt(true), errhidecontext(true));
	if (origin_is_copy(shard) && !origin->reported)
	{
		origin->reported = true;
		ereport(LOG, errmsg("snowflake: " COPY_MESSAGE, shard),
				errdetail("It was copied from %s, and the two can issue the same ids.",
						  file->source),
				errhint(COPY_HINT), errhidestmt(true), errhidecontext(true));
	}
	if (!settings_leased() && !shard_set_has(&file->copied, shard) &&
		(file->standing_by || !shard_set_has(&file->own, shard)))
	{
		file->standing_by = false;
		add_shard(&file->own, shard);
		write_file(file, false, LOG);
	}
	add_shard(&origin->used, shard);
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
}

/* Make the copied shards our own. */
void
origin_accept(void)
{
	OriginFile accepted;

	if (settings_leased())
		return;
	LWLockAcquire(shmem_lock(LOCK_ORIGIN), LW_EXCLUSIVE);
	accepted = origin->file;
	move_shards(&accepted.copied, &accepted.own);
	write_file(&accepted, true, ERROR);
	move_shards(&origin->file.copied, &origin->file.own);
	LWLockRelease(shmem_lock(LOCK_ORIGIN));
	ereport(LOG,
			errmsg("snowflake: this server has accepted the shards that it was copied with"));
}

/* The directory is in another place than the file says. */
static void
arrive(OriginFile *file, const char *place)
{
	/* A backup of a standby may be restored in the place of its primary. */
	if (!file->standing_by)
		memcpy(file->source, file->place, sizeof(file->source));
	strlcpy(file->place, place, sizeof(file->place));
	if (strcmp(file->source, place) == 0)
		return;

	file->standing_by = (char) has_run_as_standby();
	if (file->standing_by)
	{
		move_shards(&file->copied, &file->own);
		write_file(file, true, LOG);
		return;
	}
	ereport(LOG,
			errmsg("snowflake: this data directory last generated ids elsewhere, on %s",
				   file->source));
	move_shards(&file->own, &file->copied);
}

/*
 * The working directory is the data directory, with any symbolic link
 * resolved.
 */
static void
describe_place(char *place, size_t size)
{
	char host[256] = "";
	char directory[MAXPGPATH];

	gethostname(host, sizeof(host) - 1);
	snprintf(place, size, "host \"%s\", directory \"%s\", port %d", host,
			 getcwd(directory, sizeof(directory)) ? directory : DataDir,
			 PostPortNumber);
}

/* Without preloading, we may first be asked after the promotion. */
static bool
has_run_as_standby(void)
{
	return access(STANDBY_SIGNAL_FILE, F_OK) == 0 ||
		   (!settings.preloaded && GetWalRcvFlushRecPtr(NULL, NULL) != 0);
}

static void
move_shards(ShardSet *from, ShardSet *to)
{
	for (int i = 0; i < (int) sizeof(from->bits); i++)
	{
		to->bits[i] |= from->bits[i];
		from->bits[i] = 0;
	}
}

static void
add_shard(ShardSet *set, int32 shard)
{
	uint32 bit = (uint32) shard % SHARD_SET_SIZE;

	set->bits[bit / 8] |= 1 << (bit % 8);
}

static bool
read_file(OriginFile *file)
{
	int fd = BasicOpenFile(ORIGIN_FILE, O_RDONLY | PG_BINARY);
	bool whole;

	if (fd < 0 && errno == ENOENT)
		return false;
	whole = fd >= 0 && read(fd, file, sizeof(*file)) == sizeof(*file) &&
			memcmp(file->format, ORIGIN_FORMAT, sizeof(ORIGIN_FORMAT)) == 0;
	if (fd >= 0)
		close(fd);
	if (!whole)
		ereport(LOG,
				errmsg("snowflake: file \"%s\" is unreadable, so this server is not taken for a copy",
					   ORIGIN_FILE));
	file->place[sizeof(file->place) - 1] =
		file->source[sizeof(file->source) - 1] = '\0';
	return whole;
}

static void
write_file(const OriginFile *file, bool durably, int elevel)
{
	int fd = BasicOpenFile(ORIGIN_TEMP_FILE,
						   O_WRONLY | O_CREAT | O_TRUNC | PG_BINARY);
	bool done;
	int error;

	errno = fd < 0 ? errno : ENOSPC; /* a short write sets none */
	done = fd >= 0 && write(fd, file, sizeof(*file)) == sizeof(*file) &&
		   (!durably || pg_fsync(fd) == 0) &&
		   rename(ORIGIN_TEMP_FILE, ORIGIN_FILE) == 0;
	error = errno;
	if (fd >= 0)
		close(fd);
	errno = error;
	if (!done)
		ereport(elevel, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", ORIGIN_FILE),
				errhint("Check the data directory's free space and permissions."));
	else if (durably)
		fsync_fname_ext(".", true, false, elevel);
}
