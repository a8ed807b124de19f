/* What the next slurmd must know if this one dies. */
#ifndef NVL72_POWER_SAVED_LIMITS_H
#define NVL72_POWER_SAVED_LIMITS_H

#include "common/power/lease.h"

struct saved_limits {
	uint32_t site_mw[POWER_MAX_GPUS]; /* of the GPUs that are not at it; else 0 */
	uint32_t fallback_w;
};

/* Waits until no other slurmd uses the folder. False if the node has booted since the last save. */
bool saved_limits_load(const char *folder, struct saved_limits *memory);

/* Writes only a change. */
void saved_limits_save(const struct saved_limits *memory);

#endif
