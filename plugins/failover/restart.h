/* Starts a job again after a node failure, ahead of every job in the queue. */
#ifndef NVL72_FAILOVER_RESTART_H
#define NVL72_FAILOVER_RESTART_H

#include "plugins/failover/state.h"

#include "plugins/ctld/components.h"

/*
 * Releases the holds and has Slurm allocate all components of the job, in one locked section. Each
 * has a failover. It may take the held nodes and others of its own racks; with `anywhere`, any. On
 * failure the holds are as they were.
 */
bool restart_job(const struct components *components, bool anywhere);

/*
 * Gives the new run its original time limit and, if it is `running`, its original end. Slurm sets
 * the end anew when a job stops configuring, so this has to follow that. Only the first call acts.
 */
void restart_set_end_time(struct failover *failover, job_record_t *job, bool running);

#endif
