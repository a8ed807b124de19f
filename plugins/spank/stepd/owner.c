#include "plugins/spank/stepd/owner.h"

#include <signal.h>
#include <stdint.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/*
 * When slurmstepd changes its user, glibc signals every thread to do the same, which would give
 * this one root's rights back in mid-work. Only the kernel's own mask holds that signal off.
 */
void owner_call(const struct identity *owner, void (*work)(void *data), void *data)
{
	uint64_t all = UINT64_MAX, before = 0;

	if (syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all)) != 0)
		return;
	if (become(owner))
		work(data);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
}
