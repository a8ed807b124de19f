/*
 * Builds slurmctld's list of racks from the topology file and nvl72.conf, and keeps it up to date
 * when nodes change racks.
 */
#ifndef NVL72_CTLD_LAYOUT_H
#define NVL72_CTLD_LAYOUT_H

#include "plugins/ctld/racks.h"

/*
 * The first sorts Slurm's nodes rack by rack; the second builds the racks. On a bad configuration
 * both stop slurmctld, as Slurm does, and name the file, line and cause.
 */
void layout_rank_nodes(void);
void layout_load(void);

/*
 * Builds the racks again if nodes have changed racks. Call it under the node lock, before reading
 * the racks. It does the work once for any number of moves.
 */
void layout_refresh(void);

/*
 * Slurm builds the topologies of topology.yaml one by one. This calls layout_load() for the first
 * topology that it is ever given, and does nothing for the others.
 */
void layout_load_if_first(const char *topology);

/*
 * Moves a node to a block of a topology, or out of that topology if `block` is NULL. Call it under
 * the node write lock.
 */
void layout_move_node(const node_record_t *node, const char *topology, const char *block);

#endif
