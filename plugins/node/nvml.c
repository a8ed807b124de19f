#include "plugins/node/nvml.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#include "common/base/alloc.h"

#define LIBRARY "libnvidia-ml.so.1"

static const struct symbol {
	const char *name;
	size_t offset;
	bool optional;
} symbols[] = {
	{"nvmlInit_v2", offsetof(struct nvml, init), false},
	{"nvmlShutdown", offsetof(struct nvml, shutdown), false},
	{"nvmlDeviceGetCount_v2", offsetof(struct nvml, count), false},
	{"nvmlDeviceGetHandleByIndex_v2", offsetof(struct nvml, device), false},
	{"nvmlDeviceGetPciInfo_v3", offsetof(struct nvml, pci), false},
	{"nvmlDeviceGetRemappedRows", offsetof(struct nvml, remapped_rows), false},
	{"nvmlDeviceGetFieldValues", offsetof(struct nvml, fields), false},
	{"nvmlEventSetCreate", offsetof(struct nvml, create_events), false},
	{"nvmlDeviceRegisterEvents", offsetof(struct nvml, register_events), false},
	{"nvmlEventSetWait_v2", offsetof(struct nvml, wait_event), false},
	{"nvmlEventSetFree", offsetof(struct nvml, free_events), false},
	{"nvmlDeviceGetGpuFabricInfoV", offsetof(struct nvml, fabric), true},
	{"nvmlDeviceGetPowerUsage", offsetof(struct nvml, power), true},
	{"nvmlDeviceGetPowerManagementLimit", offsetof(struct nvml, limit), true},
	{"nvmlDeviceGetEnforcedPowerLimit", offsetof(struct nvml, enforced_limit), true},
	{"nvmlDeviceGetPowerManagementLimitConstraints", offsetof(struct nvml, limit_range), true},
	{"nvmlDeviceSetPowerManagementLimit", offsetof(struct nvml, set_limit), true},
};

bool nvml_open(struct nvml *nvml)
{
	*nvml = (struct nvml){.library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL)};

	bool whole = nvml->library != NULL;

	for (size_t i = 0; whole && i < ARRAY_COUNT(symbols); i++) {
		void *function = dlsym(nvml->library, symbols[i].name);

		memcpy((char *)nvml + symbols[i].offset, &function, sizeof(function));
		whole = function || symbols[i].optional;
	}
	if (whole && nvml->init() == NV_SUCCESS)
		return true;
	if (nvml->library)
		dlclose(nvml->library);
	*nvml = (struct nvml){0};
	return false;
}

void nvml_close(struct nvml *nvml)
{
	if (!nvml->library)
		return;
	nvml->shutdown();
	dlclose(nvml->library);
	*nvml = (struct nvml){0};
}
