#include "plugins/topology/stock.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/slurm/plugin_dir.h"

typedef int eval_function(topology_eval_t *eval);

static struct {
	void *own;
	void *flat;
	bool is_block;
	unsigned users;
} stock;

/* Slurm's own loader would find our plugin of that name first. */
static void *load(const char *kind)
{
	char *file = alloc_format("topology_%s.so", kind);
	char *path = plugin_dir_find_stock(slurm_conf.plugindir, file);
	void *plugin = path ? dlopen(path, RTLD_LAZY) : NULL;
	const uint32_t *version = plugin ? dlsym(plugin, "plugin_version") : NULL;
	int (*start)(void) = plugin ? (int (*)(void))dlsym(plugin, "init") : NULL;

	if (!version || *version != SLURM_VERSION_NUMBER || (start && start() != SLURM_SUCCESS)) {
		error("nvl72: cannot load topology/%s of Slurm %s from PluginDir=%s; list Slurm's "
		      "own plugin folder there too",
		      kind, SLURM_VERSION_STRING, slurm_conf.plugindir);
		if (plugin)
			dlclose(plugin);
		plugin = NULL;
	}
	free(path);
	free(file);
	return plugin;
}

bool stock_load(const char *kind)
{
	if (!stock.own)
		stock.own = load(kind);
	if (stock.own && !stock.flat && running_in_slurmctld())
		stock.flat = load(RELEASE_FLAT_PLUGIN);
	stock.is_block = strcmp(kind, "block") == 0;
	stock.users++;
	return stock.own && (stock.flat || !running_in_slurmctld());
}

static void unload(void **plugin)
{
	void (*stop)(void) = *plugin ? (void (*)(void))dlsym(*plugin, "fini") : NULL;

	if (stop)
		stop();
	if (*plugin)
		dlclose(*plugin);
	*plugin = NULL;
}

void stock_unload(void)
{
	if (--stock.users)
		return;
	unload(&stock.flat);
	unload(&stock.own);
}

bool stock_is_block(void)
{
	return stock.is_block;
}

void *stock_symbol(const char *name)
{
	return dlsym(stock.own, name);
}

int stock_eval_nodes(topology_eval_t *eval)
{
	return ((eval_function *)dlsym(stock.own, "topology_p_eval_nodes"))(eval);
}

int stock_flat_eval_nodes(topology_eval_t *eval)
{
	return ((eval_function *)dlsym(stock.flat, "topology_p_eval_nodes"))(eval);
}
