/* The topology entry points of Slurm 24.11. */
#include "plugins/topology/entry.h"

#if !RELEASE_AT_LEAST(25, 5)

bool topology_p_generate_node_ranking(void)
{
	layout_rank_nodes();
	return true;
}

int topology_p_build_config(void)
{
	if (running_in_slurmctld())
		layout_load();
	return STOCK(topology_p_build_config)();
}

int topology_p_eval_nodes(topology_eval_t *eval)
{
	return eval_choose_nodes(eval);
}

int topology_p_whole_topo(bitstr_t *nodes)
{
	return STOCK(topology_p_whole_topo)(nodes);
}

bitstr_t *topology_p_get_bitmap(char *name)
{
	return STOCK(topology_p_get_bitmap)(name);
}

int topology_p_get_node_addr(char *node_name, char **address, char **pattern)
{
	return STOCK(topology_p_get_node_addr)(node_name, address, pattern);
}

uint32_t topology_p_get_fragmentation(bitstr_t *nodes)
{
	return STOCK(topology_p_get_fragmentation)(nodes);
}

int topology_p_split_hostlist(hostlist_t *hosts, hostlist_t ***branches, int *count, uint16_t width)
{
	hostlist_t *suspects = routes_take_suspects(hosts);
	int depth =
		STOCK(topology_p_split_hostlist)(hosts, branches, count, routes_tree_width(width));

	routes_add_branches(suspects, branches, count);
	return depth;
}

int topology_p_get(topology_data_t type, void *data)
{
	int rc = STOCK(topology_p_get)(type, data);

	if (rc == SLURM_SUCCESS && type == TOPO_DATA_TOPOLOGY_PTR)
		reply_add_report(*(dynamic_plugin_data_t **)data);
	return rc;
}

int topology_p_topology_print(void *reply, char *nodes, char **out)
{
	return STOCK(topology_p_topology_print)(((struct topology_reply *)reply)->blocks, nodes,
						out);
}

#endif
