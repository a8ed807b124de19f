/*
 * Looking at the processes of one run of a job on this node. They are the descendants of its
 * slurmstepd, so a process that has made itself a daemon is missed.
 */
#ifndef NVL72_SPANK_SLURMD_JOB_PROCESSES_H
#define NVL72_SPANK_SLURMD_JOB_PROCESSES_H

#include <sys/types.h>

#include "common/health/activity.h"

/* It starts zeroed. */
struct job_processes {
	pid_t *pids;
	uint32_t count;
};

/* Adds a step's processes. False if they are too many, or the kernel does not tell. */
bool job_processes_add_step(struct job_processes *processes, pid_t stepd);

struct process_reading job_processes_read(const struct job_processes *processes);

/* A line for each name and state, with a count. The caller frees the text. */
char *job_processes_describe(const struct job_processes *processes);

bool job_processes_include(const struct job_processes *processes, pid_t pid);
void job_processes_clear(struct job_processes *processes);

#endif
