#include "common/racks/roles.h"

#include <stdlib.h>

#include "common/base/number.h"

uint32_t roles_count(const struct rack *rack, const char *roles, enum role role)
{
	uint32_t count = 0;

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++)
		count += roles[n] == (char)role;
	return count;
}

uint32_t roles_count_used(const struct rack *rack, const char *roles)
{
	return roles_count(rack, roles, ROLE_IN_USE) + roles_count(rack, roles, ROLE_HELD);
}

void roles_mark_spares(const struct cluster *cluster, char *roles)
{
	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		uint32_t room = minus_u32(r->slice_nodes, roles_count_used(r, roles));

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

/* In the order in which unused racks take the reserve's places. */
enum reserve_rank {
	/* It cannot fill its slice, and takes a place as a down node takes a spare's. */
	RESERVE_RANK_BROKEN,
	RESERVE_RANK_LENT,
	RESERVE_RANK_IDLE,
	RESERVE_RANK_NONE
};

static enum reserve_rank reserve_rank_of(const struct rack *rack, const char *roles)
{
	uint32_t up = rack->node_count - roles_count(rack, roles, ROLE_DOWN);

	if (roles_count_used(rack, roles))
		return RESERVE_RANK_NONE;
	if (up < rack->slice_nodes)
		return RESERVE_RANK_BROKEN;
	if (up - roles_count(rack, roles, ROLE_LENT) < rack->slice_nodes)
		return RESERVE_RANK_LENT;
	return RESERVE_RANK_IDLE;
}

void roles_mark_reserve(const struct cluster *cluster, const char *roles, const bool *kept,
			bool *reserve)
{
	uint32_t *wanted = alloc_array(cluster->pool_count, sizeof(*wanted));
	enum reserve_rank *ranks = alloc_array(cluster->rack_count, sizeof(*ranks));

	for (uint32_t p = 0; p < cluster->pool_count; p++)
		wanted[p] = cluster->pools[p].reserve_racks;
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		reserve[r] = false;
		if (kept[r] || !wanted[cluster->racks[r].pool])
			ranks[r] = RESERVE_RANK_NONE;
		else
			ranks[r] = reserve_rank_of(&cluster->racks[r], roles);
	}
	for (enum reserve_rank rank = RESERVE_RANK_BROKEN; rank < RESERVE_RANK_NONE; rank++) {
		for (uint32_t r = cluster->rack_count; r-- > 0;) {
			if (ranks[r] != rank || !wanted[cluster->racks[r].pool])
				continue;
			wanted[cluster->racks[r].pool]--;
			reserve[r] = rank != RESERVE_RANK_BROKEN;
		}
	}
	free(ranks);
	free(wanted);
}
