/* What each node and rack is at a given moment. Spares and reserve float, so nothing is stored. */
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

/* `roles` has one for each node, none of them spare; idle ones beyond the slice become spare. */
void roles_mark_spares(const struct cluster *cluster, char *roles);

uint32_t roles_count(const struct rack *rack, const char *roles, enum role role);

/* Those that count against the slice. */
uint32_t roles_count_used(const struct rack *rack, const char *roles);

/*
 * Sets `reserve` for each rack: unused racks of each pool, first those that are lent and then the
 * last; fewer while racks are broken or failovers have taken from it. `kept` racks are never
 * reserve.
 */
void roles_mark_reserve(const struct cluster *cluster, const char *roles, const bool *kept,
			bool *reserve);

#endif
