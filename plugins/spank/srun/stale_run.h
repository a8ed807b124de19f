/*
 * In srun: a dead batch host may wake with the script of an earlier run, whose srun would launch
 * into the new allocation. This costs one question to the controller for each check.
 */
#ifndef NVL72_SPANK_SRUN_STALE_RUN_H
#define NVL72_SPANK_SRUN_STALE_RUN_H

#include <slurm/spank.h>
#include <stdbool.h>

/* Before the step is created. True, with a message, if this srun belongs to an earlier run. */
bool stale_run_refuse(void);

/* Again before it is launched, in case the run ended in between; this also cancels the step. */
bool stale_run_refuse_step(spank_t spank);

#endif
