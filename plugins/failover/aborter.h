/*
 * Kills a job's steps at once, by sending SIG_ABORT to each of its nodes.
 *
 * The signal does not say which run of the job it means, so the job must not restart while one is
 * on its way. A step gets it only once: a second would kill the programs that clean up after it.
 */
#ifndef NVL72_FAILOVER_ABORTER_H
#define NVL72_FAILOVER_ABORTER_H

#include "plugins/failover/caller.h"

/*
 * Starts sending to the nodes on which the job is still completing. `*aborter` is NULL the first
 * time. Later calls reach only the nodes that did not answer, and the steps that had not started.
 */
void aborter_send(struct caller **aborter, const job_record_t *job);

#endif
