/* The topology entry points from Slurm 25.05 on, where a cluster may have several topologies. */
#include "plugins/topology/entry.h"

#if RELEASE_AT_LEAST(25, 5)

/* Slurm's plugin ranks only where TopologyParam asks it to. */
bool topology_p_generate_node_ranking(topology_ctx_t *topology)
{
	if (!STOCK(topology_p_generate_node_ranking)(topology))
		layout_rank_nodes();
	return true;
}

int topology_p_build_config(topology_ctx_t *topology)
{
	if (running_in_slurmctld())
		layout_load_if_first(topology->name);
	return STOCK(topology_p_build_config)(topology);
}

int topology_p_destroy_config(topology_ctx_t *topology)
{
	return STOCK(topology_p_destroy_config)(topology);
}

int topology_p_add_rm_node(node_record_t *node, char *block, topology_ctx_t *topology)
{
	int rc = STOCK(topology_p_add_rm_node)(node, block, topology);

	if (rc == SLURM_SUCCESS && stock_is_block())
		layout_move_node(node, topology->name, block);
	return rc;
}

int topology_p_eval_nodes(topology_eval_t *eval)
{
	return eval_choose_nodes(eval);
}

int topology_p_whole_topo(bitstr_t *nodes, void *context)
{
	return STOCK(topology_p_whole_topo)(nodes, context);
}

bitstr_t *topology_p_get_bitmap(char *name, void *context)
{
	return STOCK(topology_p_get_bitmap)(name, context);
}

int topology_p_get_node_addr(char *node_name, char **address, char **pattern, void *context)
{
	return STOCK(topology_p_get_node_addr)(node_name, address, pattern, context);
}

uint32_t topology_p_get_fragmentation(bitstr_t *nodes, void *context)
{
	return STOCK(topology_p_get_fragmentation)(nodes, context);
}

int topology_p_split_hostlist(hostlist_t *hosts, hostlist_t ***branches, int *count, uint16_t width,
			      void *context)
{
	hostlist_t *suspects = routes_take_suspects(hosts);
	int depth = STOCK(topology_p_split_hostlist)(hosts, branches, count,
						     routes_tree_width(width), context);

	routes_add_branches(suspects, branches, count);
	return depth;
}

int topology_p_get(topology_data_t type, void *data, void *context)
{
	int rc = STOCK(topology_p_get)(type, data, context);

	if (rc == SLURM_SUCCESS && type == TOPO_DATA_TOPOLOGY_PTR)
		reply_add_report(*(dynamic_plugin_data_t **)data);
	return rc;
}

int RELEASE_TOPOINFO(print)(void *reply, char *nodes, char *block, char **out)
{
	return STOCK(RELEASE_TOPOINFO(print))(((struct topology_reply *)reply)->blocks, nodes,
					      block, out);
}

#endif
