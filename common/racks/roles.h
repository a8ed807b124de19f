/*
 * What each node is doing (in use, idle, spare, lent or down), and which racks are the reserve.
 *
 * No node is a spare for good, and no rack the reserve: both are worked out from what is in use. In
 * every call, `roles` is an array with an enum role for each node of the cluster.
 */
#ifndef NVL72_RACKS_ROLES_H
#define NVL72_RACKS_ROLES_H

#include "common/racks/cluster.h"

/* The values are how a node is drawn in a rack's map. */
enum role {
	ROLE_IN_USE = '#',
	ROLE_HELD = 'H', /* kept for a job that is failing over */
	ROLE_LENT = 'L', /* used only by borrowers */
	ROLE_IDLE = '.',
	ROLE_SPARE = 's',
	ROLE_DOWN = 'x', /* down, drained or not responding */
};

/* Turns ROLE_IDLE into ROLE_SPARE for the nodes that no longer fit in their rack's slice. */
void roles_mark_spares(const struct cluster *cluster, char *roles);

uint32_t roles_count(const struct rack *rack, const char *roles, enum role role);

/* The nodes that count against the rack's slice: those in use, and those held. */
uint32_t roles_count_used(const struct rack *rack, const char *roles);

/*
 * Sets `reserve[r]` for each rack that is in its pool's reserve now. Only unused racks can be: lent
 * ones first, then the last in the topology. The reserve is smaller while racks are broken or
 * failovers have taken from it. A rack with `kept[r]` set is never in it.
 */
void roles_mark_reserve(const struct cluster *cluster, const char *roles, const bool *kept,
			bool *reserve);

#endif
