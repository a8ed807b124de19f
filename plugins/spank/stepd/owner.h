/* Using files with the rights of the job's owner, in a thread of slurmstepd. */
#ifndef NVL72_SPANK_STEPD_OWNER_H
#define NVL72_SPANK_STEPD_OWNER_H

#include <stdbool.h>
#include <sys/types.h>

struct identity {
	uid_t user;
	gid_t group;
	gid_t *groups;
	int group_count;
};

/*
 * Calls `work`, unless the rights cannot be taken on. The calling thread keeps them for good, so it
 * must be one of ours.
 */
void owner_call(const struct identity *owner, void (*work)(void *data), void *data);

#endif
