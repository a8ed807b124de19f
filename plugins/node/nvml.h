/*
 * The part of NVIDIA's management library that we use, loaded at run time. The declarations are our
 * own; tests/nvml/check_abi.c compares them with NVIDIA's header.
 */
#ifndef NVL72_NODE_NVML_H
#define NVL72_NODE_NVML_H

#include <stdbool.h>
#include <stdint.h>

enum {
	NV_SUCCESS = 0,
	NV_NOT_SUPPORTED = 3,
	NV_TIMEOUT = 10,
	NV_GPU_IS_LOST = 15,
	NV_EVENT_XID = 0x8,
	NV_FIELD_RECOVERY_ACTION = 230,
	NV_FABRIC_COMPLETED = 3,
};

struct nv_device;
struct nv_event_set;

struct nv_pci {
	char legacy_id[16];
	uint32_t domain, bus, device, device_id, subsystem_id;
	char id[32];
};

struct nv_event {
	struct nv_device *device;
	unsigned long long type, data;
	uint32_t gpu_instance, compute_instance;
};

struct nv_field {
	uint32_t id, scope;
	long long time_us, latency_us;
	int value_type, result;
	union {
		uint32_t u32;
		unsigned long long u64;
	} value;
};

struct nv_fabric {
	uint32_t version;
	uint8_t cluster_uuid[16];
	int status;
	uint32_t clique;
	uint8_t state;
	uint32_t health_mask;
};

#define NV_FABRIC_VERSION ((uint32_t)sizeof(struct nv_fabric) | 2U << 24)

struct nvml {
	void *library;
	int (*init)(void);
	int (*shutdown)(void);
	int (*count)(uint32_t *count);
	int (*device)(uint32_t index, struct nv_device **device);
	int (*pci)(struct nv_device *device, struct nv_pci *pci);
	int (*remapped_rows)(struct nv_device *device, uint32_t *correctable,
			     uint32_t *uncorrectable, uint32_t *pending, uint32_t *failed);
	int (*fields)(struct nv_device *device, int count, struct nv_field *fields);
	int (*create_events)(struct nv_event_set **set);
	int (*register_events)(struct nv_device *device, unsigned long long types,
			       struct nv_event_set *set);
	int (*wait_event)(struct nv_event_set *set, struct nv_event *event, uint32_t timeout_ms);
	int (*free_events)(struct nv_event_set *set);
	int (*fabric)(struct nv_device *device,
		      struct nv_fabric *fabric); /* NULL in older drivers */

	/* In milliwatts. Any of these may be NULL. */
	int (*power)(struct nv_device *device, uint32_t *average);
	int (*limit)(struct nv_device *device, uint32_t *requested);
	int (*enforced_limit)(struct nv_device *device, uint32_t *enforced);
	int (*limit_range)(struct nv_device *device, uint32_t *least, uint32_t *most);
	int (*set_limit)(struct nv_device *device, uint32_t limit);
};

/* Loads and starts the library. False if the node has none, or no driver. */
bool nvml_open(struct nvml *nvml);
void nvml_close(struct nvml *nvml);

#endif
