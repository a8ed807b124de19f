/*
 * Pauses the processes of the node's steps, by tracing them as a debugger does. Unlike SIGSTOP,
 * that is not undone by the SIGCONT with which Slurm begins to end a job, leaves a suspended job as
 * it is, and ends by itself if slurmd dies. SIGKILL still works. Only one thread may use this.
 */
#ifndef NVL72_SPANK_SLURMD_PAUSE_H
#define NVL72_SPANK_SLURMD_PAUSE_H

#include <stdbool.h>

#include "plugins/spank/slurmd/leftovers.h"

/* False if it could not begin. */
bool pause_begin(void);

/* Whether steps that start from now on are paused too, as they are at first. */
void pause_include_new(bool include);

/* Kills the paused processes of those jobs, and lets the others go on. */
void pause_end(const struct job_ids *doomed);

#endif
