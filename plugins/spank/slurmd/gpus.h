/*
 * Checks the health of the node's GPUs, through NVML. Only one thread uses this, so a driver that
 * hangs stops only that thread.
 */
#ifndef NVL72_SPANK_SLURMD_GPUS_H
#define NVL72_SPANK_SLURMD_GPUS_H

#include "common/health/verdict.h"
#include "plugins/node/nvml.h"
#include "plugins/spank/slurmd/hardware.h"

struct gpus {
	struct nvml nvml;
	struct nv_event_set *events;
	uint32_t count;
	struct nv_device *devices[MAX_GPUS];
	int32_t numbers[MAX_GPUS];
};

/* The worst fault that any GPU has now; VERDICT_NONE if all are healthy. */
struct health {
	enum verdict verdict;
	char evidence[REASON_SIZE];
};

/* False on a node without NVML; the other functions then find no GPUs. */
bool gpus_open(struct gpus *gpus);
void gpus_close(struct gpus *gpus);

/* Checks every GPU. It also sets the inventory's `nvml_gpus` and `fabric`. */
struct health gpus_examine(const struct gpus *gpus, struct inventory *inventory);

/*
 * Waits for NVML to report an Xid. Returns false after the timeout, or at once if the wait failed.
 */
bool gpus_wait_for_xid(const struct gpus *gpus, uint32_t timeout_ms, struct xid *xid);

#endif
