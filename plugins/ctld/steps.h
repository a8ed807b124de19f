/*
 * Keeps a requeued job from using its step numbers again. The srun of an earlier run, on a node
 * that wakes, cancels its step by number.
 */
#ifndef NVL72_CTLD_STEPS_H
#define NVL72_CTLD_STEPS_H

#include "plugins/ctld/slurmctld.h"

/* As a run ends in a requeue: notes the number of the next run's first step, and returns it. */
uint32_t steps_note_ending(job_record_t *job);

/* Before Slurm allocates the job, which is when a step manager gets its copy of the number. */
void steps_prepare_start(job_record_t *job);

#endif
