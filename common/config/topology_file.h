/* Reading Slurm's topology.conf or topology.yaml. It is apart so that few programs load libyaml. */
#ifndef NVL72_CONFIG_TOPOLOGY_FILE_H
#define NVL72_CONFIG_TOPOLOGY_FILE_H

#include "common/config/blocks.h"

/* The path of the topology file that this Slurm release would read. The caller frees it. */
char *topology_file_beside(const char *slurm_conf);

bool topology_file_is_yaml(const char *path);

/* `sparse` allows empty and short blocks, as topology.yaml always does. NULL on an error. */
struct blocks *topology_file_read(const char *path, const char *cluster_name, bool sparse,
				  struct diag *diag);

#endif
