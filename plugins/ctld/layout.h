/*
 * Building the racks from the topology file, and following nodes that move. Part of the shared
 * library.
 */
#ifndef NVL72_CTLD_LAYOUT_H
#define NVL72_CTLD_LAYOUT_H

#include "plugins/ctld/racks.h"

/* Both stop slurmctld on a bad configuration, as Slurm does, with the file, line and cause. */
void layout_rank_nodes(void);
void layout_load(void);

/*
 * Catches up with the nodes that have changed racks. Call it first, under the node lock: it does
 * the work once for any number of them.
 */
void layout_refresh(void);

/*
 * Slurm builds the topologies of topology.yaml one by one. This calls layout_load() for the first
 * topology that it is ever given, and does nothing for the others.
 */
void layout_load_if_first(const char *topology);

/* Under the node write lock. Without `block`, the node leaves that topology. */
void layout_move_node(const node_record_t *node, const char *topology, const char *block);

#endif
