/*
 * Keeps a node from being drained because slurmctld is away. A step whose processes are all gone
 * still has to report its end, and slurmstepd takes a long wait for that for an unkillable step.
 */
#ifndef NVL72_TASK_PATIENCE_H
#define NVL72_TASK_PATIENCE_H

#include "plugins/task/unblock.h"

/* Call it once the step's processes are gone. It starts a thread that lives until the exit. */
void patience_start(stepd_step_rec_t *step);

#endif
