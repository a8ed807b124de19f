/* The topology entry points that Slurm 26.05 adds. */
#include "plugins/topology/entry.h"

#include <stdlib.h>

#if RELEASE_AT_LEAST(26, 5)

/* Slurm's short cut for one-node jobs would take spares. */
bool topology_p_allow_one_node(void *context)
{
	(void)context;
	return false;
}

int topology_p_eval_node(topology_eval_t *eval, int index)
{
	return STOCK(topology_p_eval_node)(eval, index);
}

/* Tasks go rack by rack, and the racks in the order of the job's node list. */
int topology_p_get_rank(bitstr_t *nodes, uint32_t **ranks, uint32_t *count, void *context)
{
	const struct racks *racks = racks_get();

	if (!stock_is_block() || !nodes || !bit_super_set(nodes, racks->in_racks))
		return STOCK(topology_p_get_rank)(nodes, ranks, count, context);

	uint32_t *turn_of = alloc_array(racks->cluster->rack_count, sizeof(*turn_of)), turns = 0;

	*ranks = xcalloc(bit_set_count(nodes), sizeof(**ranks));
	*count = 0;
	for (int i = 0; next_node_bitmap(nodes, &i); i++) {
		uint32_t *turn = &turn_of[racks->rack_of[i]];

		if (!*turn)
			*turn = ++turns;
		(*ranks)[(*count)++] = (*turn - 1) << TOPO_RANK_ID_SHIFT;
	}
	free(turn_of);
	return SLURM_SUCCESS;
}

#endif
