/*
 * topology/nvl72. topology.yaml can name only Slurm's own plugins, so the same code is also built
 * under their names; STANDS_IN_FOR is then the kind. The entry points are in entry_*.c.
 */
#include "plugins/topology/stock.h"

#ifdef STANDS_IN_FOR
const char plugin_type[] = "topology/" STANDS_IN_FOR;
#else
#define STANDS_IN_FOR "block"
const char plugin_type[] = "topology/nvl72";
#endif

const char plugin_name[] = "NVL72 rack topology plugin";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;
const bool topology_p_nvl72 = true; /* PLUGIN_DIR_MARK */

/* As in Slurm's plugin, so that stock clients read our replies. */
uint32_t plugin_id;
bool supports_exclusive_topo;

int init(void)
{
	if (!stock_load(STANDS_IN_FOR))
		return SLURM_ERROR;
	plugin_id = STOCK(plugin_id);
	supports_exclusive_topo = stock_is_block();
	return SLURM_SUCCESS;
}

void fini(void)
{
	stock_unload();
}
