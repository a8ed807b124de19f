/* The answers of nvl72_nvml, read from NVML. Any of these calls may block for ever. */
#ifndef NVL72_NVML_QUERIES_H
#define NVL72_NVML_QUERIES_H

#include "plugins/node/gpu_messages.h"
#include "plugins/nvml/nvml.h"

void query_list(const struct nvml *nvml, struct gpu_list *list);
void query_state(const struct nvml *nvml, uint32_t gpu, struct gpu_state *state);
void query_details(const struct nvml *nvml, uint32_t gpu, struct gpu_details *details);
void query_power(const struct nvml *nvml, uint32_t gpu, struct gpu_power *power);
void query_set_limit(const struct nvml *nvml, uint32_t gpu, uint32_t limit_mw,
		     struct gpu_limit_set *result);

/* RECOVERY_NONE also where the driver does not say. */
uint32_t query_recovery(const struct nvml *nvml, struct nv_device *device);

#endif
