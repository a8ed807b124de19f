/* What a job that does not fit now is short of, in racks and slices. */
#ifndef NVL72_PLACEMENT_SHORTAGE_H
#define NVL72_PLACEMENT_SHORTAGE_H

#include "common/placement/plan.h"
#include "common/racks/roles.h"

struct shortage {
	uint32_t rack_nodes; /* the job needs groups of this many, each in one rack */
	bool whole_slices;
	uint32_t needed, free;

	/* The racks that have no such group: */
	uint32_t busy_racks, lent_racks, broken_racks, reserve_racks;
};

struct shortage shortage_count(const struct cluster *cluster, const char *roles,
			       const bool *reserve, const uint8_t *flags,
			       const struct plan_request *request);

/* The caller frees it. */
char *shortage_describe(const struct shortage *shortage);

#endif
