#include "plugins/power/rest.h"

#include <slurm/spank.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"

#define DRIVER "/sys/module/nvidia"

/* The agent comes by once a second, so this is every third time. */
#define LOOK_MS 2500

/* A load that only pauses keeps its cap. */
#define IDLE_MS 10000

static bool has_driver(void)
{
	const char *path = getenv("NVL72_DRIVER");

	return access(path ? path : DRIVER, F_OK) == 0;
}

void rest_observe(struct rest *rest, const struct limits *limits)
{
	if (!limits->count)
		return;
	if (!rest->had_driver)
		rest->had_driver = has_driver();
	rest->look_at_ms = monotonic_ms() + LOOK_MS;
	for (uint32_t g = 0; g < limits->count; g++) {
		if (limits->gpus[g].busy)
			rest->busy_until_ms = monotonic_ms() + IDLE_MS;
	}
}

bool rest_is_idle(const struct rest *rest)
{
	return monotonic_ms() >= rest->busy_until_ms;
}

void rest_look(struct rest *rest, struct limits *limits)
{
	if (monotonic_ms() < rest->look_at_ms)
		return;

	/* Starting NVML as root would load the driver again. */
	bool unloaded = rest->had_driver && !has_driver();

	if (unloaded && !rest->told_of_unload)
		slurm_info(
			"nvl72: the GPUs' driver is unloaded; they are not read until it is back");
	rest->told_of_unload = unloaded;
	if (!unloaded)
		limits_open(limits);
	rest->look_at_ms = monotonic_ms() + LOOK_MS;
}
