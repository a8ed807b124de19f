/*
 * Records which job has which of the node's GPUs, and the job's --gpu-power. Such a record is a
 * claim.
 *
 * Each claim is a file in SlurmdSpoolDir/nvl72_power, because slurmd and slurmstepd both write
 * claims, and they must outlast either.
 */
#ifndef NVL72_NODE_CLAIMS_H
#define NVL72_NODE_CLAIMS_H

#include "common/base/diag.h"
#include "common/power/lease.h"

#define CLAIMS_FOLDER "nvl72_power"

/* Prepares the folder. slurmd calls this before any other function here. */
bool claims_open(struct diag *diag);

/* Add a job's claim at its prolog, and remove it at its epilog. `gpus` has a bit for each GPU. */
bool claims_add(uint32_t job_id, uint32_t gpus, uint32_t nodes, struct diag *diag);
void claims_remove(uint32_t job_id);

/*
 * Lowers the job's power limit for each GPU to `ceiling_w`. False if the node has no power plugin,
 * or that has not seen the job.
 */
bool claims_lower(uint32_t job_id, uint32_t ceiling_w);

bool claims_has(uint32_t job_id);

/* Fills in the latest claim on each GPU. The job id is 0 where there is none. */
void claims_read(struct claim claims[POWER_MAX_GPUS]);

/* Removes the claims that are older than that. It is for use after a boot. */
void claims_drop_older(int64_t age_ms);

/*
 * slurmd sleeps in claims_wait() until the timeout or a claims_ring(). Every change of a claim
 * rings.
 */
void claims_ring(void);
void claims_wait(int timeout_ms);

#endif
