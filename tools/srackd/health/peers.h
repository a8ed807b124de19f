/*
 * Comparing each node with the rest of its rack: its NVLink domain, its GPUs, its driver and its
 * VBIOS. It also finds the blocks of the topology file that are not one NVLink domain.
 */
#ifndef NVL72_SRACKD_HEALTH_PEERS_H
#define NVL72_SRACKD_HEALTH_PEERS_H

#include "tools/srackd/model/node.h"

void peers_tick(void);
void peers_clear(void);

/* The node has reported anew. */
void peers_take_report(const struct node *node);

/* What most nodes of its rack have; empty outside the racks. */
struct inventory peers_usual(const struct node *node);

/* Why the rack's block cannot be right; NULL if nothing says so. */
const char *peers_topology_problem(uint32_t rack);

#endif
