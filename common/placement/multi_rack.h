/*
 * Placing jobs whose --segment is larger than a rack, such as --segment=32.
 *
 * Such a segment is several whole slices. It lies in one group of the smallest BlockSizes level
 * that lets the job run at all.
 */
#ifndef NVL72_PLACEMENT_MULTI_RACK_H
#define NVL72_PLACEMENT_MULTI_RACK_H

#include "common/placement/capacity.h"
#include "common/placement/request.h"

/* The nodes that each rack gives to such a segment; 0 if the request has no such segments. */
uint32_t multi_rack_nodes_per_rack(const struct cluster *cluster, struct node_view view,
				   const struct plan_request *request);

/* As plan_job() and plan_most_nodes(), for a request that has such segments. */
uint32_t multi_rack_plan_job(const struct cluster *cluster, struct node_view view,
			     const struct plan_request *request, bool *chosen);
uint32_t multi_rack_most_nodes(const struct cluster *cluster, struct node_view view,
			       const struct plan_request *request);

#endif
