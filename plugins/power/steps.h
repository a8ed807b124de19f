/* Which jobs have a step on this node, as the sockets of their slurmstepd show. */
#ifndef NVL72_POWER_STEPS_H
#define NVL72_POWER_STEPS_H

#include "common/power/lease.h"

struct steps {
	uint32_t gpus;	/* a bit for each GPU whose claim's job has a step */
	bool unclaimed; /* some job with a step has no claim, so its slurmd lacked the plugin */
};

/* For a process that slurmd has started. */
struct steps steps_find(const struct claim claims[POWER_MAX_GPUS]);

#endif
