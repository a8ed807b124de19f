#include "common/placement/job_size.h"

#include "common/base/number.h"

static uint32_t total_gpus(const struct job_numbers *job)
{
	if (job->gpus > UINT32_MAX)
		return UINT32_MAX;
	return (uint32_t)job->gpus;
}

static uint32_t fewest_nodes(const struct job_numbers *job)
{
	return max_u32(job->min_nodes, job->required_nodes);
}

/* Every node gets a task and a GPU, so there are no more nodes than either. */
static uint32_t node_limit(const struct job_numbers *job)
{
	uint32_t fewest = fewest_nodes(job), limit = job->max_nodes;

	if (job->tasks && !job->has_tasks_per_node)
		limit = min_u32(limit, max_u32(job->tasks, fewest));
	if (job->gpus)
		limit = min_u32(limit, max_u32(total_gpus(job), fewest));
	return limit;
}

uint32_t job_size_range_end(const struct job_numbers *job)
{
	return min_u32(max_u32(job->wanted_nodes, fewest_nodes(job)), node_limit(job));
}

/* A range gets as many nodes as fit, unless it only bounds a number of GPUs. */
static uint32_t most_nodes(const struct job_numbers *job)
{
	uint32_t fewest = fewest_nodes(job), range_end = job_size_range_end(job);

	if (!job->gpus && range_end != fewest)
		return range_end;
	if (!job->segment || !job->has_max_nodes)
		return fewest;
	return min_u32(divide_up(fewest, job->segment) * job->segment, node_limit(job));
}

struct job_size job_size_of(const struct job_numbers *job)
{
	return (struct job_size){
		.min_nodes = fewest_nodes(job),
		.max_nodes = most_nodes(job),
		.node_limit = node_limit(job),
		.total = {job->cpus, total_gpus(job)},
	};
}
