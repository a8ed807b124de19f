/* The jobs in the power loop: which GPUs each one has, and the energy that it has used. */
#ifndef NVL72_SRACKD_POWER_JOBS_H
#define NVL72_SRACKD_POWER_JOBS_H

#include "tools/srackd/model/job.h"
#include "tools/srackd/power/state.h"

void power_jobs_take(struct job *job, const job_info_t *info);

/* Puts the energy that the job has used since the last call in the journal. */
void power_jobs_account(struct job *job);

/* Enlists the jobs, marks their GPUs, and charges them for the time since the last step. */
void power_jobs_gather(double seconds);

#endif
