/*
 * Sets and reads environment variables of a job, in slurmctld. They reach the job's batch script,
 * and Slurm saves them with the job.
 */
#ifndef NVL72_CTLD_JOB_ENV_H
#define NVL72_CTLD_JOB_ENV_H

#include "plugins/ctld/slurmctld.h"

/* srackd's mark waits here for the run to end, and never reaches a script. */
#define JOB_ENV_MARK "_NVL72_MARK"

/* See steps.h. */
#define JOB_ENV_FIRST_STEP "_NVL72_FIRST_STEP"

/* Sets a variable, replacing any earlier value. A NULL value removes the variable. */
void job_env_set(job_record_t *job, const char *name, const char *value);
void job_env_set_number(job_record_t *job, const char *name, uint32_t value);

/* NULL if it is not set. */
const char *job_env_text(const job_record_t *job, const char *name);

/* The variable's value as a number; 0 if it is not set. */
uint32_t job_env_number(const job_record_t *job, const char *name);

/* Likewise in the environment of Prolog and Epilog: that of a job, or one of a submission. */
void job_env_set_for_scripts(job_record_t *job, const char *name, const char *value);
void job_env_set_in_scripts(char ***entries, uint32_t *count, const char *name, const char *value);

#endif
