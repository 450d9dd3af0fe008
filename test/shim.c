/*
 * shim.c
 *		Preloaded into test servers, ahead of libfaketime.
 *
 * SHIM_HOSTNAME stands in for the host's name.  A library in the directory
 * SHIM_LIBRARIES is loaded in place of the installed one of that name.  With
 * SHIM_SNAPSHOT_OF, the working directory has the inode and birth time of that
 * directory on another device, as a disk snapshot has.
 *
 * We also take select() and epoll_wait() away from libfaketime, which turns
 * itself off during them.  Signal handlers run then, and PostgreSQL 15 forks
 * its background workers from one: they would keep the real clock for good.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int
select(int count, fd_set *in, fd_set *out, fd_set *except,
	   struct timeval *wait)
{
	struct timespec span = {wait ? wait->tv_sec : 0,
							wait ? wait->tv_usec * 1000 : 0};

	return (int) syscall(SYS_pselect6, count, in, out, except,
						 wait ? &span : NULL, NULL);
}

int
epoll_wait(int fd, struct epoll_event *events, int count, int wait)
{
	return (int) syscall(SYS_epoll_pwait, fd, events, count, wait, NULL, 0);
}

void *
dlopen(const char *path, int flags)
{
	void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
	const char *directory = getenv("SHIM_LIBRARIES");
	char other[1024] = "";

	if (directory != NULL && path != NULL && strchr(path, '/') != NULL)
		snprintf(other, sizeof(other), "%s%s", directory, strrchr(path, '/'));
	return next(access(other, R_OK) == 0 ? other : path, flags);
}

int
gethostname(char *name, size_t size)
{
	const char *faked = getenv("SHIM_HOSTNAME");

	snprintf(name, size, "%s", faked ? faked : "localhost");
	return 0;
}

int
statx(int directory, const char *path, int flags, unsigned int mask,
	  struct statx *status)
{
	const char *source = getenv("SHIM_SNAPSHOT_OF");

	return (int) syscall(SYS_statx, directory,
						 source && strcmp(path, ".") == 0 ? source : path,
						 flags, mask, status);
}

int
stat(const char *path, struct stat *status)
{
	const char *source = getenv("SHIM_SNAPSHOT_OF");
	int is_snapshot = source && strcmp(path, ".") == 0;
	int result = fstatat(AT_FDCWD, is_snapshot ? source : path, status, 0);

	if (is_snapshot)
		status->st_dev++;
	return result;
}
