/* Keeping the running jobs, and the journal's starts and ends, in step with Slurm. */
#ifndef NVL72_SRACKD_JOBS_RUNS_H
#define NVL72_SRACKD_JOBS_RUNS_H

#include "tools/srackd/model/world.h"

void runs_take(const job_info_msg_t *jobs);

#endif
