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

/* Slurm builds its topologies one by one; the racks are loaded once, with the first. */
bool layout_is_first_topology(const char *name);

/* Under the node write lock. Without `block`, the node leaves that topology. */
void layout_move_node(const node_record_t *node, const char *topology, const char *block);

#endif
