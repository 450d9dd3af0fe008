/*
 * slow_sync.c
 *		Preloaded into a test server, to slow or hold its calls of fdatasync().
 *
 * It acts on files whose path contains SLOW_SYNC_PATH, and is steered through
 * files in the directory SLOW_SYNC_CONTROL:
 *
 * - begun gets a byte for each sync, if it exists.
 * - If delay exists, each sync sleeps a millisecond for each of its bytes.
 * - If allowed exists, the nth sync waits until it has n bytes.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *
control(const char *name)
{
	static char path[1024];

	snprintf(path, sizeof(path), "%s/%s", getenv("SLOW_SYNC_CONTROL"), name);
	return path;
}

/* -1 if it does not exist. */
static long
size_of(const char *name)
{
	struct stat file;

	return stat(control(name), &file) == 0 ? file.st_size : -1;
}

static int
is_slow(int fd)
{
	const char *wanted = getenv("SLOW_SYNC_PATH");
	char link[40];
	char path[1024] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return wanted != NULL && readlink(link, path, sizeof(path) - 1) > 0 &&
		   strstr(path, wanted) != NULL;
}

int
fdatasync(int fd)
{
	if (is_slow(fd))
	{
		int begun = open(control("begun"), O_WRONLY | O_APPEND);
		long number = begun >= 0 && write(begun, ".", 1) == 1
						  ? lseek(begun, 0, SEEK_CUR)
						  : 0;
		long size;

		if (begun >= 0)
			close(begun);
		if ((size = size_of("delay")) > 0)
			usleep(size * 1000);
		while ((size = size_of("allowed")) >= 0 && size < number)
			usleep(2000);
	}
	return (int) syscall(SYS_fdatasync, fd);
}
