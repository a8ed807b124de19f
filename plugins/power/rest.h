/*
 * When a drained node without jobs has NVML open. A GPU cannot be reset, nor its driver unloaded,
 * while it is; but a burn-in must be read and capped. So the node looks at its GPUs for a moment
 * every few seconds, and keeps NVML only while one is busy.
 */
#ifndef NVL72_POWER_REST_H
#define NVL72_POWER_REST_H

#include "plugins/power/limits.h"

struct rest {
	int64_t busy_until_ms;
	int64_t look_at_ms;
	bool had_driver;
	bool told_of_unload;
};

/* Takes note of the GPUs, which have just been read. */
void rest_observe(struct rest *rest, const struct limits *limits);

/* Whether no GPU has been busy lately. */
bool rest_is_idle(const struct rest *rest);

/* While the node rests: opens NVML if it is time for a look. */
void rest_look(struct rest *rest, struct limits *limits);

#endif
