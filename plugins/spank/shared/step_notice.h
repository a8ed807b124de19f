/*
 * How srun tells its batch script's slurmstepd that a step has failed. The script may go on and
 * exit with 0, and Slurm would then not know that anything went wrong.
 */
#ifndef NVL72_SPANK_SHARED_STEP_NOTICE_H
#define NVL72_SPANK_SHARED_STEP_NOTICE_H

#include <slurm/spank.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What a script's steps have come to. */
struct failed_steps {
	int64_t last_ms;    /* when the last one failed, on the monotonic clock; 0: none has */
	bool terminated;    /* one ended of SIGTERM */
	bool launch_failed; /* one could not reach its nodes */
};

/* In the batch step, before its script starts. Returns a descriptor, or -1. */
int step_notice_listen(spank_t spank);

/* Adds the notices that have come since the last call. It never waits. */
void step_notice_collect(int fd, uid_t owner, struct failed_steps *failed);

/* In srun: whether it runs under a batch script, on the script's own node or not. */
bool step_notice_is_wanted(void);
void step_notice_send(bool terminated, bool launch_failed);

#endif
