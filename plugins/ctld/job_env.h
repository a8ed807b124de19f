/* A job's supplemental environment, which reaches its script and which Slurm saves with it. */
#ifndef NVL72_CTLD_JOB_ENV_H
#define NVL72_CTLD_JOB_ENV_H

#include "plugins/ctld/slurmctld.h"

/* A NULL value removes the variable. */
void job_env_set(job_record_t *job, const char *name, const char *value);
void job_env_set_number(job_record_t *job, const char *name, uint32_t value);

/* 0 if it is not set. */
uint32_t job_env_number(const job_record_t *job, const char *name);

#endif
