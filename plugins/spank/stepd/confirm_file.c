#include "plugins/spank/stepd/confirm_file.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/file.h"

static bool become(const struct identity *owner)
{
	if (getuid() != 0)
		return getuid() == owner->user;
	/* glibc's setgroups() would change every thread. */
	if (syscall(SYS_setgroups, owner->group_count, owner->groups) != 0)
		return false;
	setfsgid(owner->group);
	setfsuid(owner->user);
	return (uid_t)setfsuid((uid_t)-1) == owner->user &&
	       (gid_t)setfsgid((gid_t)-1) == owner->group;
}

static char *take_line(const char *path)
{
	struct diag ignored = {0};
	size_t size = 0;
	char *text = file_read(path, 1, &size, NOWHERE, &ignored);

	if (!text || !size || text[size - 1] != '\n' || unlink(path) != 0) {
		free(text);
		return NULL;
	}
	text[--size] = '\0';
	if (size && text[size - 1] == '\r')
		text[size - 1] = '\0';

	/* A job that appends has written its latest last. */
	const char *last = strrchr(text, '\n');

	if (last)
		memmove(text, last + 1, strlen(last));
	return text;
}

/*
 * When slurmstepd changes its user, glibc signals every thread to do the same, which would give
 * this one root's rights back in mid-work. Only the kernel's own mask holds that signal off.
 */
char *confirm_file_take(const char *path, const struct identity *owner)
{
	uint64_t all = UINT64_MAX, before = 0;

	if (syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all)) != 0)
		return NULL;

	char *line = NULL;

	if (become(owner))
		line = take_line(path);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
	return line;
}
