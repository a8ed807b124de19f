/* Finding a plugin in PluginDir, where ours may stand before one of Slurm's of the same name. */
#ifndef NVL72_SLURM_PLUGIN_DIR_H
#define NVL72_SLURM_PLUGIN_DIR_H

#include <stdbool.h>

/* A symbol that only our topology plugins have. */
#define PLUGIN_DIR_MARK "topology_p_nvl72"

/* The first such file in the colon-separated folders after `skip` others; the caller frees it. */
char *plugin_dir_find(const char *folders, const char *file, unsigned skip);

/* Likewise, the first that is not ours. */
char *plugin_dir_find_stock(const char *folders, const char *file);

/*
 * Whether Slurm will load one of our topology plugins. `topology_plugin` is slurm.conf's
 * TopologyPlugin, or NULL; Slurm ignores it where it reads a topology.yaml.
 */
bool plugin_dir_has_rack_model(const char *folders, const char *topology_plugin, bool reads_yaml);

#endif
