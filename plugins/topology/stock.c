#include "plugins/topology/stock.h"

#include <src/common/plugin.h>

#include "common/alloc.h"

/* In the order of the structures' members. */
static const char *block_symbols[] = {
	"topology_p_build_config",    "topology_p_eval_nodes",
	"topology_p_whole_topo",      "topology_p_get_bitmap",
	"topology_p_get_node_addr",   "topology_p_split_hostlist",
	"topology_p_topology_free",   "topology_p_get",
	"topology_p_topology_pack",   "topology_p_topology_print",
	"topology_p_topology_unpack", "topology_p_get_fragmentation",
};
static const char *flat_symbols[] = {"topology_p_eval_nodes"};

_Static_assert(sizeof(block_symbols) == sizeof(struct block_plugin), "one symbol a member");

struct block_plugin stock_block;
struct flat_plugin stock_flat;

static plugin_handle_t block_handle, flat_handle;

static plugin_handle_t load(const char *type, const char **symbols, size_t count, void *table)
{
	plugin_handle_t handle = plugin_load_and_link(type, (int)count, symbols, table);

	if (!handle)
		error("nvl72: cannot load Slurm's %s from PluginDir=%s; list Slurm's own plugin "
		      "folder there too",
		      type, slurm_conf.plugindir);
	return handle;
}

bool stock_load(void)
{
	block_handle =
		load("topology/block", block_symbols, ARRAY_COUNT(block_symbols), &stock_block);
	if (!block_handle || !running_in_slurmctld())
		return block_handle;
	flat_handle =
		load("topology/default", flat_symbols, ARRAY_COUNT(flat_symbols), &stock_flat);
	return flat_handle;
}

void stock_unload(void)
{
	plugin_unload(flat_handle);
	plugin_unload(block_handle);
	flat_handle = block_handle = NULL;
}
