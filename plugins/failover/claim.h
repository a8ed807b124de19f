/*
 * Keeps what a job had besides its nodes while it fails over: its licences, its part of the limits
 * of its account and QOS, and its place under its array's throttle. Slurm frees those as the old
 * run ends, and a waiting job would take them.
 */
#ifndef NVL72_FAILOVER_CLAIM_H
#define NVL72_FAILOVER_CLAIM_H

#include "plugins/ctld/slurmctld.h"

struct claim;

/* Charges Slurm's counters as if the job still ran on these nodes. */
struct claim *claim_take(job_record_t *job, bitstr_t *nodes);

/* Takes the charges back, whatever has become of the job. Accepts NULL. */
void claim_release(struct claim *claim);

/* Only frees it, for when Slurm has counted everything anew. Accepts NULL. */
void claim_forget(struct claim *claim);

#endif
