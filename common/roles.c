#include "common/roles.h"

#include <stdlib.h>

#include "common/number.h"

uint32_t roles_count(const struct rack *rack, const char *roles, enum role role)
{
	uint32_t count = 0;

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++)
		count += roles[n] == (char)role;
	return count;
}

static uint32_t count_used(const struct rack *rack, const char *roles)
{
	return roles_count(rack, roles, ROLE_IN_USE) + roles_count(rack, roles, ROLE_HELD);
}

void roles_mark_spares(const struct cluster *cluster, char *roles)
{
	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		uint32_t room = minus_u32(r->slice_nodes, count_used(r, roles));

		for (uint32_t n = r->first_node; n < r->first_node + r->node_count; n++) {
			if (roles[n] != ROLE_IDLE)
				continue;
			if (room)
				room--;
			else
				roles[n] = ROLE_SPARE;
		}
	}
}

void roles_mark_reserve(const struct cluster *cluster, const char *roles, const bool *kept,
			bool *reserve)
{
	uint32_t *wanted = alloc_array(cluster->pool_count, sizeof(*wanted));

	for (uint32_t p = 0; p < cluster->pool_count; p++)
		wanted[p] = cluster->pools[p].reserve_racks;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		reserve[r] = false;
	/* A rack that cannot fill its slice takes a place in the reserve, as a down node a spare's.
	 */
	for (int whole = 0; whole <= 1; whole++) {
		for (uint32_t r = cluster->rack_count; r-- > 0;) {
			const struct rack *rack = &cluster->racks[r];
			uint32_t up = rack->node_count - roles_count(rack, roles, ROLE_DOWN);

			if (!wanted[rack->pool] || kept[r] || count_used(rack, roles) ||
			    (up >= rack->slice_nodes) != whole)
				continue;
			wanted[rack->pool]--;
			reserve[r] = whole;
		}
	}
	free(wanted);
}
