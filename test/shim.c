/*
 * shim.c
 *		Preloaded into test servers, ahead of libfaketime.
 *
 * SHIM_HOSTNAME and SHIM_ADDRESSES (IPv4, with spaces between) stand in for
 * the host's name and addresses.  A library in the directory SHIM_LIBRARIES is
 * loaded in place of the installed one of that name.  While the file
 * SHIM_COARSE_CLOCK exists, the coarse clock stands at its modification time.
 *
 * We also take select() and epoll_wait() away from libfaketime, which turns
 * itself off during them.  Signal handlers run then, and PostgreSQL 15 forks
 * its background workers from one: they would keep the real clock for good.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MAX_ADDRESSES 8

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
clock_gettime(clockid_t clock, struct timespec *now)
{
	static int (*next)(clockid_t, struct timespec *);
	const char *path;
	struct stat file;

	if (clock == CLOCK_REALTIME_COARSE &&
		(path = getenv("SHIM_COARSE_CLOCK")) != NULL && stat(path, &file) == 0)
	{
		*now = file.st_mtim;
		return 0;
	}
	if (next == NULL)
		next = dlsym(RTLD_NEXT, "clock_gettime");
	return next(clock, now);
}

int
gethostname(char *name, size_t size)
{
	const char *faked = getenv("SHIM_HOSTNAME");

	snprintf(name, size, "%s", faked ? faked : "localhost");
	return 0;
}

int
getifaddrs(struct ifaddrs **list)
{
	static struct ifaddrs entries[MAX_ADDRESSES];
	static struct sockaddr_in addresses[MAX_ADDRESSES];
	const char *faked = getenv("SHIM_ADDRESSES");
	char text[256];
	char *rest = text;

	snprintf(text, sizeof(text), "%s", faked ? faked : "127.0.0.1");
	for (int i = 0; rest != NULL && i < MAX_ADDRESSES; i++)
	{
		addresses[i].sin_family = AF_INET;
		inet_pton(AF_INET, strsep(&rest, " "), &addresses[i].sin_addr);
		entries[i].ifa_addr = (struct sockaddr *) &addresses[i];
		*list = &entries[i];
		list = &entries[i].ifa_next;
	}
	*list = NULL;
	return 0;
}

void
freeifaddrs(struct ifaddrs *list)
{
}
