/*
 * Which job has which of the node's GPUs, and its --gpu-power: a file a job, in the power plugin's
 * folder. Files, because slurmd and slurmstepd both write them, and they must outlast either.
 */
#ifndef NVL72_NODE_CLAIMS_H
#define NVL72_NODE_CLAIMS_H

#include "common/base/diag.h"
#include "common/power/lease.h"

#define CLAIMS_FOLDER "nvl72_power"

/* In slurmd, before any other call. */
bool claims_open(struct diag *diag);

/* At the job's prolog and epilog. */
bool claims_add(uint32_t job_id, uint32_t gpus, uint32_t nodes, struct diag *diag);
void claims_remove(uint32_t job_id);

/* False if the node has no power plugin, or that has not seen the job. */
bool claims_lower(uint32_t job_id, uint32_t ceiling_w);

/* The latest claim on each GPU; one with job 0 is none. */
void claims_read(struct claim claims[POWER_MAX_GPUS]);

/* After a boot. */
void claims_drop_older(int64_t age_ms);

/* Every change rings, which ends a wait in slurmd. */
void claims_ring(void);
void claims_wait(int timeout_ms);

#endif
