/* In slurmstepd: reading and setting the job's environment. */
#ifndef NVL72_SPANK_STEPD_JOB_VARS_H
#define NVL72_SPANK_STEPD_JOB_VARS_H

#include <slurm/spank.h>
#include <stdint.h>

/* NULL if it is not set. The text lasts until the environment changes. */
const char *job_var(spank_t spank, const char *name);

/* 0 if it is not set. */
uint32_t job_var_number(spank_t spank, const char *name);

/* In a task: sets its rack, segment and place in the segment, as far as they are known. */
void job_vars_set_place(spank_t spank);

#endif
