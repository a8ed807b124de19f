/*
 * Finds and ends the steps of jobs that Slurm no longer runs on this node, as after a time in which
 * the node was frozen or cut off. These calls block, for a bounded time.
 */
#ifndef NVL72_SPANK_SLURMD_LEFTOVERS_H
#define NVL72_SPANK_SLURMD_LEFTOVERS_H

#include <stdint.h>

#include "common/base/diag.h"

struct job_ids {
	uint32_t *at;
	uint32_t count;
};

bool job_ids_contain(const struct job_ids *jobs, uint32_t id);

/*
 * Asks slurmctld about each job that has steps here. The caller frees `leftovers->at`. False, with
 * no jobs, if slurmctld does not answer.
 */
bool leftovers_find(bool paused, struct job_ids *leftovers, struct diag *diag);

/* Has their steps killed at once, in the way that tells slurmctld nothing of how the job ended. */
void leftovers_abort(const struct job_ids *leftovers);

/* Does both, and waits until the steps have gone. */
bool leftovers_clear(struct diag *diag);

#endif
