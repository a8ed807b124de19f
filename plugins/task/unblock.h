/*
 * Lets slurmstepd finish quickly once its step is aborted. It would otherwise wait for srun and for
 * the other nodes' slurmstepd, any of which may be dead. Its ordinary cleanup still runs.
 */
#ifndef NVL72_TASK_UNBLOCK_H
#define NVL72_TASK_UNBLOCK_H

/* The order matters: Slurm's headers expect its build settings and its renaming of symbols. */
// clang-format off
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/slurmd/slurmstepd/slurmstepd_job.h>
// clang-format on

/*
 * Call these on the main thread. They start a thread that watches for the abort, which may come
 * when the main thread is already blocked.
 */
void unblock_step_begins(stepd_step_rec_t *step);
void unblock_task_ended(stepd_step_rec_t *step);
void unblock_step_ended(stepd_step_rec_t *step);

/* After any of those, from any thread: ends the main thread's sleep, if it is in one. */
void unblock_cut_sleep(void);

#endif
