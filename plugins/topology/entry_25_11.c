/* The topology entry points that Slurm 25.11 adds, and the segments that it keeps for IMEX. */
#include "plugins/topology/entry.h"

#include "plugins/topology/job_layout.h"

#if RELEASE_AT_LEAST(25, 11)

#include <src/plugins/topology/block/block_record.h>

void job_layout_record_segments(job_record_t *job, bitstr_t *nodes, uint32_t segment)
{
	if (!segment || !stock_is_block() || !xstrstr(job->network, "unique-channel-per-segment"))
		return;

	topology_jobinfo_t *info = xmalloc(sizeof(*info));

	info->segment_list = job_layout_list_segments(nodes, segment);
	topology_g_jobinfo_free(job->topo_jobinfo);
	job->topo_jobinfo = xmalloc(sizeof(*job->topo_jobinfo));
	*job->topo_jobinfo = (dynamic_plugin_data_t){info, TOPOLOGY_PLUGIN_BLOCK};
}

void topology_p_jobinfo_free(void *info)
{
	STOCK(topology_p_jobinfo_free)(info);
}

void topology_p_jobinfo_pack(void *info, buf_t *buffer, uint16_t protocol)
{
	STOCK(topology_p_jobinfo_pack)(info, buffer, protocol);
}

int topology_p_jobinfo_unpack(void **info, buf_t *buffer, uint16_t protocol)
{
	return STOCK(topology_p_jobinfo_unpack)(info, buffer, protocol);
}

int topology_p_jobinfo_get(topology_jobinfo_type_t type, void *info, void *data)
{
	return STOCK(topology_p_jobinfo_get)(type, info, data);
}

void topology_p_get_topology_str(node_record_t *node, char **text, topology_ctx_t *topology)
{
	STOCK(topology_p_get_topology_str)(node, text, topology);
}

#else

void job_layout_record_segments(job_record_t *job, bitstr_t *nodes, uint32_t segment)
{
	(void)job;
	(void)nodes;
	(void)segment;
}

#endif
