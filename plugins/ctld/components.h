/* The components of a heterogeneous job. Any other job is its own only component. */
#ifndef NVL72_CTLD_COMPONENTS_H
#define NVL72_CTLD_COMPONENTS_H

#include "plugins/ctld/slurmctld.h"

/* Slurm accepts no more. */
#define MAX_COMPONENTS 128

struct components {
	job_record_t *jobs[MAX_COMPONENTS]; /* the leader first */
	uint32_t count;
};

/* Safe in a hook, where Slurm may have locked its own list of the components. */
struct components components_of(job_record_t *job);

bool components_are_configuring(const struct components *components);

/* The id by which the whole job is known. */
uint32_t components_leader_id(const job_record_t *job);

#endif
