/* A node's hardware, and the check that a repaired node has what the rest of its rack has. */
#ifndef NVL72_HEALTH_INVENTORY_H
#define NVL72_HEALTH_INVENTORY_H

#include "common/base/diag.h"
#include "common/base/json.h"

struct inventory {
	uint32_t gpus;	    /* on the PCI bus */
	uint32_t nvml_gpus; /* that the driver answers for */
	uint32_t nics;
	uint32_t numa_nodes;
	char fabric[64]; /* "cluster UUID/clique"; empty outside any NVLink domain */
};

/* Whether the node has at least what most of its peers have, and is in their NVLink domain. */
bool inventory_matches(const struct inventory *node, const struct inventory *peers, uint32_t count,
		       struct diag *diag);

void inventory_put(json_object *object, const struct inventory *inventory);
struct inventory inventory_read(json_object *object, bool *ok);

#endif
