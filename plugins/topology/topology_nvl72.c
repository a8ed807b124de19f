/* topology/nvl72: Slurm's entry points. All but placement and ranking is topology/block's. */
#include "plugins/topology/racks.h"

#include "plugins/topology/eval.h"
#include "plugins/topology/reply.h"
#include "plugins/topology/stock.h"

/* Each branch costs slurmctld a thread. */
#define MAX_DIRECT_SENDS 256

const char plugin_name[] = "NVL72 rack topology plugin";
const char plugin_type[] = "topology/nvl72";
const uint32_t plugin_id = TOPOLOGY_PLUGIN_BLOCK; /* so that stock clients read our replies */
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void)
{
	return stock_load() ? SLURM_SUCCESS : SLURM_ERROR;
}

int fini(void)
{
	stock_unload();
	return SLURM_SUCCESS;
}

bool topology_p_generate_node_ranking(void)
{
	racks_rank_nodes();
	return true;
}

int topology_p_build_config(void)
{
	if (running_in_slurmctld())
		racks_load();
	return stock_block.build_config();
}

int topology_p_eval_nodes(topology_eval_t *eval)
{
	return eval_choose_nodes(eval);
}

int topology_p_whole_topo(bitstr_t *nodes)
{
	return stock_block.whole_topo(nodes);
}

bitstr_t *topology_p_get_bitmap(char *name)
{
	return stock_block.get_bitmap(name);
}

int topology_p_get_node_addr(char *node_name, char **address, char **pattern)
{
	return stock_block.get_node_addr(node_name, address, pattern);
}

uint32_t topology_p_get_fragmentation(bitstr_t *nodes)
{
	return stock_block.get_fragmentation(nodes);
}

/*
 * Faults come in groups. A second dead node that was to forward a kill message would delay it by
 * many seconds, and might pass it on to the next run when it wakes.
 */
int topology_p_split_hostlist(hostlist_t *hosts, hostlist_t ***branches, int *count, uint16_t width)
{
	if (racks_get()->failover.direct_sends)
		width = MAX(width ? width : slurm_conf.tree_width, MAX_DIRECT_SENDS);
	return stock_block.split_hostlist(hosts, branches, count, width);
}

int topology_p_get(topology_data_t type, void *data)
{
	int rc = stock_block.get(type, data);

	if (rc == SLURM_SUCCESS && type == TOPO_DATA_TOPOLOGY_PTR) {
		dynamic_plugin_data_t *info = *(dynamic_plugin_data_t **)data;

		info->data = reply_create(info->data);
	}
	return rc;
}

int topology_p_topology_free(void *reply)
{
	reply_destroy(reply);
	return SLURM_SUCCESS;
}

int topology_p_topology_pack(void *reply, buf_t *buffer, uint16_t protocol)
{
	return reply_pack(reply, buffer, protocol);
}

int topology_p_topology_unpack(void **reply, buf_t *buffer, uint16_t protocol)
{
	return reply_unpack((struct topology_reply **)reply, buffer, protocol);
}

int topology_p_topology_print(void *reply, char *nodes, char **out)
{
	return stock_block.print(((struct topology_reply *)reply)->blocks, nodes, out);
}
