/*
 * A copy of a failover's record in its job. Slurm may save the requeued job before our own file is
 * written, and a crash in between would otherwise leave the job to the queue.
 */
#ifndef NVL72_FAILOVER_JOB_COPY_H
#define NVL72_FAILOVER_JOB_COPY_H

#include "plugins/ctld/slurmctld.h"

#include "common/failover/record.h"

void job_copy_attach(job_record_t *job, const struct failover_record *record);

/* Before the job runs again, since its script would see the copy. */
void job_copy_detach(job_record_t *job);

/* Detaches all copies, and appends them to the `*count` records. Returns the new array. */
struct failover_record *job_copy_collect(struct failover_record *records, uint32_t *count);

#endif
