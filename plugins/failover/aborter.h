/*
 * Kills a job's steps at once, by sending SIG_ABORT to each of its nodes.
 *
 * The signal does not say which run of the job it means, so the job must not restart while one is
 * on its way. Slurm's agent would not tell when that is, so our own threads send it. They hold none
 * of slurmctld's locks.
 */
#ifndef NVL72_FAILOVER_ABORTER_H
#define NVL72_FAILOVER_ABORTER_H

#include "plugins/ctld/slurmctld.h"

struct aborter;

/* Starts sending to the nodes on which the job is still completing. */
struct aborter *aborter_start(const job_record_t *job);

/* Whether a signal may yet reach a node that is not in `ignored`. NULL has none on its way. */
bool aborter_is_busy(const struct aborter *aborter, bitstr_t *ignored);

/* Drops what has not been sent. Accepts NULL. */
void aborter_release(struct aborter *aborter);

#endif
