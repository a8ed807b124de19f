/*
 * Preloaded under auth/slurm, whose sockets have fixed paths in /run. It moves them to the folder
 * that LAB_RUN names, and a node's to a folder of its own in there.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define RUN "/run"

static char folder[PATH_MAX] = RUN;

__attribute__((constructor)) static void find_folder(void)
{
	const char *run = getenv("LAB_RUN"), *keeper = getenv("LAB_KEEPER");

	if (run && keeper)
		snprintf(folder, sizeof(folder), "%s/%s", run, basename(keeper));
	else if (run)
		snprintf(folder, sizeof(folder), "%s", run);
}

int open(const char *path, int flags, ...)
{
	va_list arguments;
	mode_t mode = 0;

	va_start(arguments, flags);
	if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(arguments, mode_t);
	va_end(arguments);
	return (int)syscall(SYS_openat, AT_FDCWD, strcmp(path, RUN) ? path : folder, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

static int use_address(long call, int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const struct sockaddr_un *given = address.__sockaddr_un__;
	struct sockaddr_un moved = {.sun_family = AF_UNIX};

	if (given->sun_family != AF_UNIX ||
	    strncmp(given->sun_path, RUN "/slurm", strlen(RUN "/slurm")) != 0)
		return (int)syscall(call, fd, given, length);
	snprintf(moved.sun_path, sizeof(moved.sun_path), "%.78s%.29s", folder,
		 given->sun_path + strlen(RUN));
	return (int)syscall(call, fd, &moved, sizeof(moved));
}

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	return use_address(SYS_bind, fd, address, length);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	return use_address(SYS_connect, fd, address, length);
}
