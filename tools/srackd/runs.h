/* Keeping the running jobs, and the journal's starts and ends, in step with Slurm. */
#ifndef SRACKD_RUNS_H
#define SRACKD_RUNS_H

#include "tools/srackd/world.h"

void runs_take(const job_info_msg_t *jobs);

#endif
