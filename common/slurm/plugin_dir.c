#include "common/slurm/plugin_dir.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"

char *plugin_dir_find(const char *folders, const char *file, unsigned skip)
{
	char *copy = alloc_string(folders), *rest = NULL, *path = NULL;

	for (char *folder = strtok_r(copy, ":", &rest); folder && !path;
	     folder = strtok_r(NULL, ":", &rest)) {
		path = alloc_format("%s/%s", folder, file);
		if (access(path, F_OK) != 0 || skip-- > 0) {
			free(path);
			path = NULL;
		}
	}
	free(copy);
	return path;
}

static bool is_ours(const char *path)
{
	void *plugin = dlopen(path, RTLD_LAZY);
	bool ours = plugin && dlsym(plugin, PLUGIN_DIR_MARK);

	if (plugin)
		dlclose(plugin);
	return ours;
}

char *plugin_dir_find_stock(const char *folders, const char *file)
{
	char *path;

	for (unsigned skip = 0; (path = plugin_dir_find(folders, file, skip)) && is_ours(path);
	     skip++)
		free(path);
	return path;
}

/* With or without "topology/" before the name. */
static bool names_plugin(const char *setting, const char *name)
{
	if (!setting)
		return false;

	const char *slash = strchr(setting, '/');

	return strcmp(slash ? slash + 1 : setting, name) == 0;
}

bool plugin_dir_has_rack_model(const char *folders, const char *topology_plugin, bool reads_yaml)
{
	if (!reads_yaml && !names_plugin(topology_plugin, "block"))
		return names_plugin(topology_plugin, "nvl72");

	char *block = plugin_dir_find(folders, "topology_block.so", 0);
	bool ours = block && is_ours(block);

	free(block);
	return ours;
}
