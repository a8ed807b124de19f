/* Finding, at submission, what no racks of a job's partitions could ever run. */
#ifndef NVL72_JOB_SUBMIT_REFUSAL_H
#define NVL72_JOB_SUBMIT_REFUSAL_H

#include "plugins/ctld/slurmctld.h"

/* The reason and the nearest request that works, which the caller frees; NULL if it may run. */
char *refusal_for(const job_desc_msg_t *job);

#endif
