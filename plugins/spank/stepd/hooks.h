/*
 * Runs the commands that a job names for saving and restoring a checkpoint, its hooks.
 *
 * They are started from the job's task, after slurmstepd has become the user for good. So they have
 * the task's user, groups, limits, cgroup, folder and output, and end with the step. The command is
 * one argument of /bin/sh -c; all else reaches it through the environment.
 */
#ifndef NVL72_SPANK_STEPD_HOOKS_H
#define NVL72_SPANK_STEPD_HOOKS_H

#include <slurm/spank.h>
#include <stdbool.h>

/* The name of the process that runs the checkpoint hook. */
#define HOOK_RUNNER_NAME "nvl72-hook"

/* In slurmstepd, before the tasks start: opens the channel that carries hooks_request(). */
void hooks_prepare(void);

/* In the task: leaves a process behind that runs the command on each hooks_request(). */
void hooks_start_runner(spank_t spank, const char *command);

/*
 * In slurmstepd: asks the runner to run the checkpoint hook. The reason is one word. False if there
 * is no runner.
 */
bool hooks_request(const char *reason);

/* In the task: runs the command to its end, and says so if it fails. */
bool hooks_run_restore(spank_t spank, const char *command);

#endif
