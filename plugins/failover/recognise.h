/* Looks at each job that ends or is requeued, and begins a failover if it has lost a node. */
#ifndef NVL72_FAILOVER_RECOGNISE_H
#define NVL72_FAILOVER_RECOGNISE_H

#include "plugins/ctld/slurmctld.h"

/*
 * Called as Slurm takes a job off its nodes, under the job and node write locks, with the job's
 * bitmaps intact and before its nodes are told. Returns whether the worker has something to do.
 */
bool recognise_ending(job_record_t *job);

#endif
