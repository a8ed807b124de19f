/* A node's hardware and its versions, and how they compare with the rest of its rack. */
#ifndef NVL72_HEALTH_INVENTORY_H
#define NVL72_HEALTH_INVENTORY_H

#include "common/base/diag.h"
#include "common/base/json.h"
#include "common/health/readings.h"

struct inventory {
	uint32_t gpus;	    /* on the PCI bus */
	uint32_t nvml_gpus; /* that the driver answers for */
	uint32_t nics;
	uint32_t numa_nodes;
	char fabric[64]; /* "cluster UUID/clique"; empty outside any NVLink domain */

	/* A node of the first release gives none of these: */
	char driver[VERSION_SIZE];
	char vbios[VERSION_SIZE]; /* "mixed" if its GPUs differ */
	uint32_t ports;		  /* network ports that are up */
	bool imex_waits_for_ever; /* it is compared with nothing */
};

enum part {
	PART_GPUS,
	PART_NVML_GPUS,
	PART_NICS,
	PART_NUMA_NODES,
	PART_PORTS,
	PART_FABRIC,
	PART_DRIVER,
	PART_VBIOS,
	PARTS
};

/* For each part, what more than half of the nodes have; 0 or empty if they do not agree. */
struct inventory inventory_usual(const struct inventory *const *nodes, uint32_t count);

/*
 * Whether the node has at least the usual number of that part, or the usual domain or version. If
 * not, `diag` says how it differs.
 */
bool inventory_matches(const struct inventory *node, const struct inventory *usual, enum part part,
		       struct diag *diag);

void inventory_put(json_object *object, const struct inventory *inventory);
struct inventory inventory_read(json_object *object, bool *ok);

#endif
