#include "plugins/topology/stock.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/slurm/plugin_dir.h"

typedef int eval_function(topology_eval_t *eval);

struct plugin {
	void *handle;
	eval_function *eval_nodes; /* looked up once, since every placement calls it */
};

static struct {
	struct plugin own;
	struct plugin flat;
	bool is_block;
	unsigned users;
} stock;

/* Slurm's own loader would find our plugin of that name first. */
static void *open_plugin(const char *kind)
{
	char *file = alloc_format("topology_%s.so", kind);
	char *path = plugin_dir_find_stock(slurm_conf.plugindir, file);
	void *handle = NULL;

	if (path)
		handle = dlopen(path, RTLD_LAZY);
	free(path);
	free(file);
	return handle;
}

static bool start_plugin(void *handle)
{
	const uint32_t *version = dlsym(handle, "plugin_version");
	int (*start)(void) = (int (*)(void))dlsym(handle, "init");

	if (!version || *version != SLURM_VERSION_NUMBER)
		return false;
	return !start || start() == SLURM_SUCCESS;
}

static struct plugin load(const char *kind)
{
	void *handle = open_plugin(kind);

	if (handle && start_plugin(handle))
		return (struct plugin){handle,
				       (eval_function *)dlsym(handle, "topology_p_eval_nodes")};
	error("nvl72: cannot load topology/%s of Slurm %s from PluginDir=%s; list Slurm's "
	      "own plugin folder there too",
	      kind, SLURM_VERSION_STRING, slurm_conf.plugindir);
	if (handle)
		dlclose(handle);
	return (struct plugin){0};
}

bool stock_load(const char *kind)
{
	if (!stock.own.handle)
		stock.own = load(kind);
	if (stock.own.handle && !stock.flat.handle && running_in_slurmctld())
		stock.flat = load(RELEASE_FLAT_PLUGIN);
	stock.is_block = strcmp(kind, "block") == 0;
	stock.users++;
	return stock.own.handle && (stock.flat.handle || !running_in_slurmctld());
}

static void unload(struct plugin *plugin)
{
	if (!plugin->handle)
		return;

	void (*stop)(void) = (void (*)(void))dlsym(plugin->handle, "fini");

	if (stop)
		stop();
	dlclose(plugin->handle);
	*plugin = (struct plugin){0};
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
	return dlsym(stock.own.handle, name);
}

int stock_eval_nodes(topology_eval_t *eval)
{
	return stock.own.eval_nodes(eval);
}

int stock_flat_eval_nodes(topology_eval_t *eval)
{
	return stock.flat.eval_nodes(eval);
}
