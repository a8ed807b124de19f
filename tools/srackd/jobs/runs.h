/* Following Slurm's jobs: srackd's list of running ones, and each start and end in the journal. */
#ifndef NVL72_SRACKD_JOBS_RUNS_H
#define NVL72_SRACKD_JOBS_RUNS_H

#include "common/slurm/libslurm.h"

/* Takes the whole list of jobs from a poll. */
void runs_take(const job_info_msg_t *jobs);

#endif
