#include "plugins/spank/slurmd/gpus.h"

#include <stdio.h>
#include <string.h>

bool gpus_open(struct gpus *gpus)
{
	struct pci_address addresses[MAX_GPUS] = {0};
	struct nvml *nvml = &gpus->nvml;
	uint32_t count = 0;

	*gpus = (struct gpus){0};
	if (!nvml_open(nvml))
		return false;
	if (nvml->count(&count) != NV_SUCCESS)
		count = 0;
	if (nvml->create_events(&gpus->events) != NV_SUCCESS)
		gpus->events = NULL;
	/* A GPU that is lost has no handle; it stays in the list, as NULL. */
	for (uint32_t i = 0; i < count && i < MAX_GPUS; i++) {
		struct nv_device *device = NULL;
		struct nv_pci pci = {0};
		int result = nvml->device(i, &device);

		if (result != NV_SUCCESS && result != NV_GPU_IS_LOST)
			continue;
		if (result == NV_SUCCESS && nvml->pci(device, &pci) == NV_SUCCESS) {
			addresses[gpus->count] =
				(struct pci_address){pci.domain, pci.bus, pci.device};
			hardware_add_gpu(addresses[gpus->count]);
		}
		if (result == NV_SUCCESS && gpus->events)
			nvml->register_events(device, NV_EVENT_XID, gpus->events);
		gpus->numbers[gpus->count] = (int32_t)i;
		if (result != NV_SUCCESS)
			device = NULL;
		gpus->devices[gpus->count++] = device;
	}
	for (uint32_t i = 0; i < gpus->count; i++) {
		if (hardware_gpu_at(addresses[i]) >= 0)
			gpus->numbers[i] = hardware_gpu_at(addresses[i]);
	}
	return true;
}

void gpus_close(struct gpus *gpus)
{
	if (gpus->events)
		gpus->nvml.free_events(gpus->events);
	nvml_close(&gpus->nvml);
	*gpus = (struct gpus){0};
}

/* RECOVERY_NONE also where the driver does not say. */
static uint32_t recovery_of(const struct gpus *gpus, struct nv_device *device)
{
	struct nv_field field = {.id = NV_FIELD_RECOVERY_ACTION};

	if (gpus->nvml.fields(device, 1, &field) != NV_SUCCESS || field.result != NV_SUCCESS)
		return RECOVERY_NONE;
	return field.value.u32;
}

static void note(struct health *health, enum verdict verdict, int32_t gpu, const char *words)
{
	if (verdict <= health->verdict)
		return;
	health->verdict = verdict;
	snprintf(health->evidence, sizeof(health->evidence), "GPU %d %s", gpu, words);
}

/* Returns whether the GPU answers. */
static bool examine_gpu(const struct gpus *gpus, uint32_t i, struct health *health)
{
	uint32_t correctable = 0, uncorrectable = 0, pending = 0, failed = 0;
	struct nv_device *device = gpus->devices[i];
	int result = NV_GPU_IS_LOST;

	if (device)
		result = gpus->nvml.remapped_rows(device, &correctable, &uncorrectable, &pending,
						  &failed);
	if (result == NV_GPU_IS_LOST) {
		note(health, VERDICT_FAULT, gpus->numbers[i], "is lost");
		return false;
	}

	uint32_t recovery = recovery_of(gpus, device);

	if (result == NV_SUCCESS && failed)
		note(health, VERDICT_RETIRE, gpus->numbers[i], "failed to remap a memory row");
	else if (result == NV_SUCCESS && pending)
		note(health, VERDICT_RETIRE, gpus->numbers[i], "has a memory row to remap");
	if (recovery_classify(recovery) == XID_FATAL)
		note(health, VERDICT_FAULT, gpus->numbers[i], recovery_describe(recovery));
	else if (recovery_classify(recovery) != XID_HARMLESS)
		note(health, VERDICT_RETIRE, gpus->numbers[i], recovery_describe(recovery));
	return true;
}

/* Empty if the GPU is in no NVLink domain. */
static void read_fabric(const struct gpus *gpus, struct nv_device *device, char *text, size_t size)
{
	static const uint8_t no_uuid[sizeof(((struct nv_fabric){0}).cluster_uuid)];
	struct nv_fabric fabric = {.version = NV_FABRIC_VERSION};
	size_t used = 0;

	text[0] = '\0';
	if (!gpus->nvml.fabric || gpus->nvml.fabric(device, &fabric) != NV_SUCCESS ||
	    fabric.state != NV_FABRIC_COMPLETED || fabric.status != NV_SUCCESS ||
	    memcmp(fabric.cluster_uuid, no_uuid, sizeof(no_uuid)) == 0)
		return;
	for (size_t i = 0; i < sizeof(no_uuid); i++)
		used += (size_t)snprintf(text + used, size - used, "%02x", fabric.cluster_uuid[i]);
	snprintf(text + used, size - used, "/%u", fabric.clique);
}

struct health gpus_examine(const struct gpus *gpus, struct inventory *inventory)
{
	struct health health = {0};
	char fabric[sizeof(inventory->fabric)];

	inventory->nvml_gpus = 0;
	inventory->fabric[0] = '\0';
	for (uint32_t i = 0; i < gpus->count; i++) {
		if (!examine_gpu(gpus, i, &health))
			continue;
		read_fabric(gpus, gpus->devices[i], fabric, sizeof(fabric));
		/* A node is in a domain only if all its GPUs are. */
		if (inventory->nvml_gpus++ == 0)
			memcpy(inventory->fabric, fabric, sizeof(fabric));
		else if (strcmp(inventory->fabric, fabric) != 0)
			inventory->fabric[0] = '\0';
	}
	return health;
}

bool gpus_wait_for_xid(const struct gpus *gpus, uint32_t timeout_ms, struct xid *xid)
{
	struct nv_event event = {0};

	if (!gpus->events ||
	    gpus->nvml.wait_event(gpus->events, &event, timeout_ms) != NV_SUCCESS ||
	    event.type != NV_EVENT_XID)
		return false;
	*xid = (struct xid){.number = (uint32_t)event.data, .gpu = -1};
	for (uint32_t i = 0; i < gpus->count; i++) {
		if (gpus->devices[i] == event.device)
			xid->gpu = gpus->numbers[i];
	}
	if (xid->number == XID_RECOVERY_ACTION)
		xid->recovery = recovery_of(gpus, event.device);
	return true;
}
