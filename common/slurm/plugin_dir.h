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

bool plugin_dir_is_ours(const char *path);

#endif
