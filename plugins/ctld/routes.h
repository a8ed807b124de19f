/*
 * Slurm sends a message to many nodes along a tree, in which nodes forward it. Faults come in
 * groups, and a dead node that was to forward a kill message delays it by many seconds, and might
 * pass it on to the next run when it wakes. So during a failover the tree is wider, and no node of
 * a rack with a fault forwards anything. None of these needs slurmctld's locks.
 */
#ifndef NVL72_CTLD_ROUTES_H
#define NVL72_CTLD_ROUTES_H

#include "plugins/ctld/slurmctld.h"

/* The nodes that may be dead without Slurm knowing, which it takes over. NULL: no failover. */
void routes_set_suspects(hostlist_t *suspects);

uint16_t routes_tree_width(uint16_t width);

/* Takes the suspects out of a message's nodes, and returns them for routes_add_branches(). */
hostlist_t *routes_take_suspects(hostlist_t *nodes);

/* Gives each a branch of its own, and frees the list. */
void routes_add_branches(hostlist_t *suspects, hostlist_t ***branches, int *count);

#endif
