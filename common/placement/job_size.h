/*
 * Works out how many nodes to plan for, from a job's --nodes, --nodelist, --ntasks, --gpus and
 * --segment. The answer does not depend on which nodes are free; sizing.h takes it from there.
 */
#ifndef NVL72_PLACEMENT_JOB_SIZE_H
#define NVL72_PLACEMENT_JOB_SIZE_H

#include "common/placement/sizing.h"

/* Slurm's numbers for a job. A count that the job does not give is 0. */
struct job_numbers {
	/* From --nodes, after Slurm has applied the limits of the partition and the account: */
	uint32_t min_nodes;
	uint32_t max_nodes;
	uint32_t wanted_nodes; /* how many Slurm would like the job to get */

	bool has_max_nodes;	 /* the job itself names a largest number of nodes */
	bool has_tasks_per_node; /* --ntasks-per-node */
	uint32_t required_nodes; /* how many --nodelist names */
	uint32_t tasks;		 /* --ntasks */
	uint32_t cpus;		 /* for the whole job */
	uint64_t gpus;		 /* --gpus */
	uint32_t segment;	 /* --segment, or 0 if this Slurm release ignores it for the job */
};

struct job_size {
	uint32_t min_nodes;
	uint32_t max_nodes;  /* the job gets as many nodes as fit, up to this */
	uint32_t node_limit; /* it may grow beyond max_nodes to this, if `total` needs more nodes */
	struct amount total; /* the CPUs and GPUs that its nodes must supply together */
};

struct job_size job_size_of(const struct job_numbers *job);

/*
 * The upper end of the job's range of nodes, before it is fitted to segments. Some Slurm releases
 * ignore a segment that is longer than this. It does not read `job->segment`.
 */
uint32_t job_size_range_end(const struct job_numbers *job);

#endif
