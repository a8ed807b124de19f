/*
 * Compares plugins/node/nvml.h with NVIDIA's header as it compiles, then prints what the node's
 * agent reads from this machine's GPUs, to set beside nvidia-smi. It changes nothing. See
 * docs/testing.md.
 */
#include <stddef.h>
#include <stdio.h>

#include "plugins/spank/slurmd/gpus.h"

#if __has_include(<nvml.h>)
#include <nvml.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)
#define SAME_MEMBER(ours, member, theirs, name)                                                    \
	SAME(offsetof(struct ours, member), offsetof(theirs, name));                               \
	SAME(sizeof(((struct ours *)0)->member), sizeof(((theirs *)0)->name))

SAME(NV_SUCCESS, NVML_SUCCESS);
SAME(NV_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME(NV_TIMEOUT, NVML_ERROR_TIMEOUT);
SAME(NV_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NV_EVENT_XID, nvmlEventTypeXidCriticalError);
SAME(NV_FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
SAME(NV_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED);
SAME(NV_FABRIC_VERSION, nvmlGpuFabricInfo_v2);
SAME(RECOVERY_RESET, NVML_GPU_RECOVERY_ACTION_GPU_RESET);
SAME(RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
SAME(RECOVERY_DRAIN_P2P, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
SAME(RECOVERY_DRAIN_AND_RESET, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
SAME(sizeof(struct nv_pci), sizeof(nvmlPciInfo_t));
SAME_MEMBER(nv_pci, domain, nvmlPciInfo_t, domain);
SAME_MEMBER(nv_pci, bus, nvmlPciInfo_t, bus);
SAME_MEMBER(nv_pci, device, nvmlPciInfo_t, device);
SAME(sizeof(struct nv_event), sizeof(nvmlEventData_t));
SAME_MEMBER(nv_event, type, nvmlEventData_t, eventType);
SAME_MEMBER(nv_event, data, nvmlEventData_t, eventData);
SAME(sizeof(struct nv_field), sizeof(nvmlFieldValue_t));
SAME_MEMBER(nv_field, id, nvmlFieldValue_t, fieldId);
SAME_MEMBER(nv_field, result, nvmlFieldValue_t, nvmlReturn);
SAME_MEMBER(nv_field, value, nvmlFieldValue_t, value);
SAME_MEMBER(nv_fabric, cluster_uuid, nvmlGpuFabricInfo_v2_t, clusterUuid);
SAME_MEMBER(nv_fabric, status, nvmlGpuFabricInfo_v2_t, status);
SAME_MEMBER(nv_fabric, clique, nvmlGpuFabricInfo_v2_t, cliqueId);
SAME_MEMBER(nv_fabric, state, nvmlGpuFabricInfo_v2_t, state);
#define SAME_FUNCTION(name, ...)                                                                   \
	_Static_assert(__builtin_types_compatible_p(__typeof__(name),                              \
						    nvmlReturn_t(nvmlDevice_t, __VA_ARGS__)),      \
		       #name)
SAME_FUNCTION(nvmlDeviceGetPowerUsage, uint32_t *);
SAME_FUNCTION(nvmlDeviceGetPowerManagementLimit, uint32_t *);
SAME_FUNCTION(nvmlDeviceGetEnforcedPowerLimit, uint32_t *);
SAME_FUNCTION(nvmlDeviceGetPowerManagementLimitConstraints, uint32_t *, uint32_t *);
SAME_FUNCTION(nvmlDeviceSetPowerManagementLimit, uint32_t);
#define HEADER "agree with nvml.h"
#else
#define HEADER "were not compared: there is no nvml.h"
#endif

static void print_power(const struct nvml *nvml, struct nv_device *device)
{
	uint32_t mw[5] = {0};

	if (!nvml->power || !nvml->limit || !nvml->enforced_limit || !nvml->limit_range)
		return;

	int results[] = {nvml->power(device, &mw[0]), nvml->limit(device, &mw[1]),
			 nvml->enforced_limit(device, &mw[2]),
			 nvml->limit_range(device, &mw[3], &mw[4])};

	printf("  draw %u mW, requested %u, enforced %u, range %u to %u (results %d %d %d %d)\n",
	       mw[0], mw[1], mw[2], mw[3], mw[4], results[0], results[1], results[2], results[3]);
}

static void print_gpu(const struct nvml *nvml, struct nv_device *device)
{
	struct nv_field field = {.id = NV_FIELD_RECOVERY_ACTION};
	struct nv_fabric fabric = {.version = NV_FABRIC_VERSION};
	struct nv_pci pci = {0};
	uint32_t rows[4] = {0};
	int pci_result = nvml->pci(device, &pci);
	int rows_result = nvml->remapped_rows(device, &rows[0], &rows[1], &rows[2], &rows[3]);
	int field_result = nvml->fields(device, 1, &field);
	int fabric_result = nvml->fabric ? nvml->fabric(device, &fabric) : NV_NOT_SUPPORTED;

	printf("PCI %08X:%02X:%02X (result %d)\n", pci.domain, pci.bus, pci.device, pci_result);
	printf("  remapped rows %u %u, pending %u, failed %u (result %d)\n", rows[0], rows[1],
	       rows[2], rows[3], rows_result);
	printf("  recovery action %u (results %d %d)\n", field.value.u32, field_result,
	       field.result);
	printf("  fabric state %u, clique %u (result %d)\n", fabric.state, fabric.clique,
	       fabric_result);
	print_power(nvml, device);
}

int main(void)
{
	struct inventory inventory = {0};
	struct gpus gpus;
	struct xid xid;

	puts("The declarations " HEADER ".");
	hardware_survey(NULL, &inventory);
	if (!gpus_open(&gpus)) {
		puts("This machine has no NVML.");
		return 1;
	}
	for (uint32_t i = 0; i < gpus.count; i++) {
		if (gpus.devices[i])
			print_gpu(&gpus.nvml, gpus.devices[i]);
	}

	struct health health = gpus_examine(&gpus, &inventory);

	printf("%u GPUs on the bus, %u in NVML, %u NICs, %u NUMA nodes, NVLink domain '%s'\n",
	       inventory.gpus, inventory.nvml_gpus, inventory.nics, inventory.numa_nodes,
	       inventory.fabric);
	printf("Verdict: %s\n", health.verdict ? health.evidence : "healthy");
	printf("Xid events: %s\n", !gpus.events				  ? "not available"
				   : gpus_wait_for_xid(&gpus, 1000, &xid) ? xid_describe(&xid)
									  : "none in a second");
	gpus_close(&gpus);
	return 0;
}
