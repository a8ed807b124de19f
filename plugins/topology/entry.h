/*
 * What the entry_*.c files share. They hold the functions that each Slurm release calls in a
 * topology plugin, and pass all but placement and node ranking on to Slurm's own plugin.
 */
#ifndef NVL72_TOPOLOGY_ENTRY_H
#define NVL72_TOPOLOGY_ENTRY_H

#include "plugins/ctld/racks.h"

#include "plugins/ctld/layout.h"
#include "plugins/topology/eval.h"
#include "plugins/topology/reply.h"
#include "plugins/topology/stock.h"

/* Each branch costs slurmctld a thread. */
#define MAX_DIRECT_SENDS 256

/*
 * Faults come in groups. A second dead node that was to forward a kill message would delay it by
 * many seconds, and might pass it on to the next run when it wakes.
 */
static inline uint16_t entry_tree_width(uint16_t width)
{
	if (!racks_get()->failover.direct_sends)
		return width;
	if (!width)
		width = slurm_conf.tree_width;
	return MAX(width, MAX_DIRECT_SENDS);
}

#endif
