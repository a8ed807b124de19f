/*
 * list_gpus < FOLDERS: prints "node gpu limit_watts draw_watts" as the stand-in has them for each
 * NODE/gpus.
 */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/nvml/nvml.h"

int nvmlDeviceGetCount_v2(uint32_t *count);
int nvmlDeviceGetHandleByIndex_v2(uint32_t index, struct nv_device **device);
int nvmlDeviceGetEnforcedPowerLimit(struct nv_device *device, uint32_t *limit);
int nvmlDeviceGetPowerUsage(struct nv_device *device, uint32_t *power);

int main(void)
{
	char folder[PATH_MAX];
	uint32_t count = 0;

	nvmlDeviceGetCount_v2(&count);
	while (fgets(folder, sizeof(folder), stdin)) {
		folder[strcspn(folder, "\n")] = '\0';
		setenv("LAB_GPU_DIR", folder, 1);

		const char *node = basename(dirname(folder));

		for (uint32_t g = 0; g < count; g++) {
			struct nv_device *device = NULL;
			uint32_t limit_mw = 0, draw_mw = 0;

			nvmlDeviceGetHandleByIndex_v2(g, &device);
			nvmlDeviceGetEnforcedPowerLimit(device, &limit_mw);
			nvmlDeviceGetPowerUsage(device, &draw_mw);
			printf("%s %u %u %u\n", node, g, limit_mw / 1000, draw_mw / 1000);
		}
	}
	return 0;
}
