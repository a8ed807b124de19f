/*
 * Keeps nodes free for a job that is failing over, so that no other job starts on them.
 *
 * Such a held node shows as COMPLETING. That keeps both of Slurm's schedulers off it, and gets no
 * other job refused. Jobs that share a node may hold it together.
 */
#ifndef NVL72_FAILOVER_HOLD_H
#define NVL72_FAILOVER_HOLD_H

#include "plugins/ctld/slurmctld.h"

/* Makes `held`, one failover's nodes, equal to `wanted`; NULL releases all. */
void hold_change(bitstr_t *held, bitstr_t *wanted);

/* Lets Slurm allocate these nodes although others hold them, until hold_restore(). */
void hold_lift(bitstr_t *nodes);
void hold_restore(bitstr_t *nodes);

/* Whether one of the held nodes is also completing a real job. */
bool hold_any_completing(bitstr_t *held);

/* Slurm saves a node's COMPLETING flag but not the hold behind it; this clears such leftovers. */
void hold_clear_leftovers(void);

/*
 * Keeps Slurm's schedulers from starting the job elsewhere for a moment. An ordinary requeue waits
 * two minutes anyway; an expedited one does not.
 */
void hold_back_job(job_record_t *job);

#endif
