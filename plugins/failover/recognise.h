/* Telling a failover from every other end of a run, and beginning it. */
#ifndef NVL72_FAILOVER_RECOGNISE_H
#define NVL72_FAILOVER_RECOGNISE_H

#include "plugins/ctld/slurmctld.h"

/*
 * Called as Slurm takes a job off its nodes, under the job and node write locks, with the job's
 * bitmaps intact and before its nodes are told. Returns whether the worker has something to do.
 */
bool recognise_ending(job_record_t *job);

#endif
