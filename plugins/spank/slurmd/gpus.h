/* Reads the health of the node's GPUs into its symptoms. Only the examiner's thread uses this. */
#ifndef NVL72_SPANK_SLURMD_GPUS_H
#define NVL72_SPANK_SLURMD_GPUS_H

#include "common/health/inventory.h"
#include "common/health/symptoms.h"
#include "plugins/node/gpu_reader.h"

struct gpus {
	struct gpu_user reader;
	struct gpu_list list;		 /* empty while NVML is closed */
	int32_t numbers[MAX_GPUS];	 /* in the order of their PCI addresses */
	struct gpu_load loads[MAX_GPUS]; /* by those numbers, from the last examination */
	uint32_t examinations;
};

/* False on a node without NVML; the other functions then find no GPUs. */
bool gpus_open(struct gpus *gpus);
void gpus_close(struct gpus *gpus);

/*
 * Reads every GPU's state, and the details of one in turn, or of all if `thoroughly`. It sets what
 * the inventory has from NVML. False if NVML has stopped answering, or its driver has gone.
 */
bool gpus_examine(struct gpus *gpus, bool thoroughly, bool is_idle, struct symptoms *symptoms,
		  struct inventory *inventory);

/* Takes an Xid that NVML has reported, if there is one. */
bool gpus_take_xid(const struct gpus *gpus, struct xid *xid);

#endif
