/* Ends what is left of a failed job on its nodes, without waiting for a node that is dead. */
#ifndef NVL72_FAILOVER_TEARDOWN_H
#define NVL72_FAILOVER_TEARDOWN_H

#include "plugins/failover/state.h"

/*
 * In the hook, before Slurm sends its kill message: leaves DOWN nodes out of that, since they
 * would have to forward it, and tells each of them on its own.
 */
void teardown_skip_down_nodes(job_record_t *job);

/* Tells the nodes to drop whatever they run of the job, and expects no answer. */
void teardown_abort_forgotten(job_record_t *job, bitstr_t *nodes);

/* Starts sending SIG_ABORT to every node on which the job is still completing. */
void teardown_abort_steps(struct failover *failover, const job_record_t *job);

/* As a failover is given up: if its teardown has begun or a node is down, that goes on alone. */
void teardown_hand_over(struct failover *failover, const job_record_t *job);

/* Tells Slurm that the job has finished on those of its failed nodes that are out or silent. */
void teardown_skip_drained_nodes(const struct failover *failover, job_record_t *job);

/*
 * Tells one node, once, to drop the job. Slurm's abort_job_on_nodes() would retry, and a retry
 * could hit the job's next run.
 */
void teardown_abort_once(job_record_t *job, const node_record_t *node);

/*
 * A slurmd that has restarted has forgotten that it was ending the run. Slurm would tell it again
 * only after a minute, and never for a heterogeneous job.
 */
void teardown_remind_restarted(const struct failover *failover, job_record_t *job);

#endif
