/* Why a job has to wait, counted in racks and slices, for srack why and srack plan. */
#ifndef NVL72_PLACEMENT_SHORTAGE_H
#define NVL72_PLACEMENT_SHORTAGE_H

#include "common/placement/plan.h"
#include "common/racks/roles.h"

struct shortage {
	uint32_t rack_nodes;   /* the job needs groups of this many, each in one rack */
	bool whole_slices;     /* each group is a whole slice */
	uint32_t needed, free; /* in groups */

	/* The racks that have no such group: */
	uint32_t busy_racks, lent_racks, broken_racks, reserve_racks;
};

/* `roles` and `flags` have an entry for each node, and `reserve` for each rack. */
struct shortage shortage_count(const struct cluster *cluster, const char *roles,
			       const bool *reserve, const uint8_t *flags,
			       const struct plan_request *request);

/* The shortage in a few sentences, which the caller frees. */
char *shortage_describe(const struct shortage *shortage);

#endif
