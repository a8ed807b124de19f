/*
 * Stops an srun that belongs to an earlier run of a job that has been restarted.
 *
 * A dead batch host may wake with the old script still running, and its srun would launch into the
 * new allocation. Each check costs one query to slurmctld.
 */
#ifndef NVL72_SPANK_SRUN_STALE_RUN_H
#define NVL72_SPANK_SRUN_STALE_RUN_H

#include <slurm/spank.h>
#include <stdbool.h>

/*
 * Call it before the step is created. Prints an error and returns true if this srun belongs to an
 * earlier run.
 */
bool stale_run_refuse(void);

/*
 * The same check just before the launch, in case the run ended in between. It also cancels the
 * step.
 */
bool stale_run_refuse_step(spank_t spank);

#endif
