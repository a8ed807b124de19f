#include "tools/srack/cli/offline_racks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/config/topology_file.h"
#include "common/slurm/release.h"

struct cluster *offline_racks_read(const char *topology_path, const char *config_path,
				   struct config **config, struct diag *diag)
{
	char *beside = file_beside(topology_path, "nvl72.conf");
	struct blocks *blocks =
		topology_file_read(topology_path, NULL, RELEASE_HAS_TOPOLOGY_YAML, diag);

	*config = NULL;
	if (blocks && config_path && access(config_path, F_OK) != 0)
		diag_fail(diag, "there is no file %s", config_path);
	else if (blocks)
		*config = config_read(config_path ? config_path : beside, NULL, diag);

	struct cluster *cluster = NULL;

	if (*config)
		cluster = cluster_create(blocks, *config, (struct node_directory){0}, diag);

	if (cluster && !cluster->rack_count) {
		diag_fail_at(diag, (struct origin){topology_path, 0}, "no block has nodes yet");
		cluster_destroy(cluster);
		cluster = NULL;
	}
	blocks_destroy(blocks);
	free(beside);
	return cluster;
}

struct cluster *offline_racks_invent(uint32_t racks, const struct platform *platform,
				     struct reserve_policy reserve)
{
	struct cluster *cluster = alloc_array(1, sizeof(*cluster));
	char name[32];

	for (uint32_t r = 0; r < racks; r++) {
		struct names nodes = {0};

		for (uint32_t n = 0; n < platform->nodes; n++) {
			snprintf(name, sizeof(name), "n%04u", r * platform->nodes + n + 1);
			names_add(&nodes, name);
		}
		snprintf(name, sizeof(name), "r%03u", r + 1);
		cluster_add_rack(cluster,
				 (struct rack){name, platform, .slice_nodes = platform->slice_nodes,
					       .block = r},
				 "", &nodes);
		names_clear(&nodes);
	}
	cluster->pools[0].reserve_racks = reserve_among(reserve, racks);
	return cluster;
}
