/*
 * Keeps the site's own GPU power limits on disk while GPUs are capped. If slurmd dies, the next one
 * can then tell a cap from the site's limit.
 */
#ifndef NVL72_POWER_SAVED_LIMITS_H
#define NVL72_POWER_SAVED_LIMITS_H

#include "common/power/lease.h"

struct saved_limits {
	uint32_t site_mw[POWER_MAX_GPUS]; /* of the GPUs that are not at it; else 0 */
	uint32_t fallback_w;
};

/*
 * Reads the saved limits, once no other slurmd uses the folder. False if the node has booted since
 * they were saved.
 */
bool saved_limits_load(const char *folder, struct saved_limits *memory);

/* Writes the limits to disk, if they have changed. */
void saved_limits_save(const struct saved_limits *memory);

#endif
