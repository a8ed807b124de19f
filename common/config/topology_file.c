#include "common/config/topology_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/config/topology_yaml.h"
#include "common/slurm/release.h"

char *topology_file_beside(const char *slurm_conf)
{
	char *yaml = file_beside(slurm_conf, "topology.yaml");

	if (RELEASE_HAS_TOPOLOGY_YAML && access(yaml, F_OK) == 0)
		return yaml;
	free(yaml);
	return file_beside(slurm_conf, "topology.conf");
}

bool topology_file_is_yaml(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0);
}

struct blocks *topology_file_read(const char *path, const char *cluster_name, bool sparse,
				  struct diag *diag)
{
	if (topology_file_is_yaml(path))
		return blocks_create(topology_yaml_read(path, diag), true, diag);
	return blocks_create(conffile_read(path, cluster_name, diag), sparse, diag);
}
