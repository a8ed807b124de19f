/*
 * The planner: which nodes a job gets.
 *
 * A job first gets a shape, the tightest that it could have on an empty, healthy cluster: the
 * fewest fabrics and, without segments, the fewest racks and the smallest BlockSizes group. It
 * then waits until it can have that shape, rather than spread over what happens to be free.
 */
#ifndef NVL72_PLACEMENT_PLAN_H
#define NVL72_PLACEMENT_PLAN_H

#include "common/placement/capacity.h"
#include "common/placement/request.h"

/*
 * Sets `chosen`, which has a place for each node and starts out false, and returns the number of
 * nodes; 0 if the job cannot start.
 */
uint32_t plan_job(const struct cluster *cluster, struct node_view view,
		  const struct plan_request *request, bool *chosen);

/* The most nodes that the job could get on an empty, healthy cluster. */
uint32_t plan_most_nodes(const struct cluster *cluster, struct node_view view,
			 const struct plan_request *request);

#endif
