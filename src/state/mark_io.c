/*
 * mark_io.c
 *		Reading and durably writing the file snowflake.mark.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/fd.h"
#include "utils/wait_event.h"

#include "pure/mark_image.h"
#include "common/compat.h"
#include "state/mark_io.h"

#define MARK_TEMP_FILE MARK_FILE ".tmp"

static bool write_image(int fd, int64 mark);
static bool write_failed(const char *path, int elevel);

/* A missing file is a first start. */
bool
mark_io_read(int elevel, int64 *mark)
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
 * The file is overwritten in place, unless it is missing or to be replaced.
 * Then it is renamed into place, so that a crash leaves the old file or the
 * whole new one.  durable_rename() does not serve, because it opens the old
 * file, and that may be what fails.  *name_synced says whether the file's
 * directory entry is known to be durable.
 */
bool
mark_io_write(int64 mark, bool replace, bool *name_synced, int elevel)
{
	int fd = replace ? -1 : OpenTransientFile(MARK_FILE, O_WRONLY | PG_BINARY);

	if (replace || (fd < 0 && errno == ENOENT))
	{
		*name_synced = false;
		fd = OpenTransientFile(MARK_TEMP_FILE,
							   O_WRONLY | O_CREAT | O_TRUNC | PG_BINARY);
		if (!write_image(fd, mark))
			return write_failed(MARK_TEMP_FILE, elevel);
		if (rename(MARK_TEMP_FILE, MARK_FILE) != 0)
			return write_failed(MARK_FILE, elevel);
	}
	else if (!write_image(fd, mark))
		return write_failed(MARK_FILE, elevel);

	if (!*name_synced)
		*name_synced = fsync_fname_ext(".", true, false, elevel) == 0;
	return *name_synced;
}

/*
 * Write, sync and close a file; fd is negative if opening it failed.  A failed
 * sync is no reason to panic, since the next attempt writes every byte again.
 */
static bool
write_image(int fd, int64 mark)
{
	char image[MARK_IMAGE_SIZE];
	int error = 0;

	if (fd < 0)
		return false;
	mark_image_build(mark, image);

	pgstat_report_wait_start(wait_event_named("SnowflakeMarkWrite"));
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
