/*
 * Chooses nodes for a job that asks for CPUs or GPUs in total (-n 2304, --gpus=64). How many nodes
 * such a job needs depends on which nodes it gets.
 */
#ifndef NVL72_PLACEMENT_SIZING_H
#define NVL72_PLACEMENT_SIZING_H

#include "common/placement/plan.h"

/* What one node can give the job, or what the job needs in all. */
struct amount {
	uint32_t cpus;
	uint32_t gpus;
};

struct sized_request {
	struct plan_request plan; /* the sizes that the job names */
	uint32_t node_limit;	  /* it may grow to this, to meet its totals */
	struct amount total;
	const struct amount *node_resources; /* for each node */
	bool only_leftovers;		     /* every offered node is partly taken */
};

/* As plan_job(), and the chosen nodes together supply the totals. */
uint32_t sizing_plan_job(const struct cluster *cluster, struct node_view view,
			 const struct sized_request *request, bool *chosen);

#endif
