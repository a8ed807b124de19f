/*
 * Loading only some of slurmctld's jobs. To load all, it would pack every waiting one under its
 * locks, which takes seconds for a long queue.
 */
#ifndef NVL72_SRACKD_SLURMCTLD_LOOK_JOBS_H
#define NVL72_SRACKD_SLURMCTLD_LOOK_JOBS_H

#include <slurm/slurm.h>

/* As slurm_load_jobs(), for those of the ids that slurmctld knows. The ids may repeat. */
int look_jobs_load(time_t since, uint32_t *ids, uint32_t count, job_info_msg_t **jobs);

#endif
