/* Tells a job's Epilog and Prolog which nodes stay in the job through its failover. */
#ifndef NVL72_FAILOVER_SURVIVORS_H
#define NVL72_FAILOVER_SURVIVORS_H

#include "plugins/failover/state.h"

/* From the nodes that the failover holds now. */
void survivors_announce(const struct failover *failover, job_record_t *job);
void survivors_withdraw(job_record_t *job);

#endif
