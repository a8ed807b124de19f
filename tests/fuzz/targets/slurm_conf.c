/* slurm.conf, as 'srack check' reads it. */
#include "tools/srack/check/slurm_conf.h"

#include "common/racks/rank_order.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *path = fuzz_file("slurm.conf", bytes, size);
	struct diag diag = {0};

	if (fuzz_includes_elsewhere(path))
		return 0;

	struct site *site = slurm_conf_file_read(path, &diag);

	require(site || diag.error[0]);
	if (!site)
		return 0;

	struct node_directory directory = slurm_conf_file_directory(site);

	require(slurm_conf_file_origin(site, "TopologyPlugin").file);
	require(slurm_conf_file_plugin_dirs(site));
	slurm_conf_file_lists_plugin(site, "TaskPlugin", "nvl72");
	if (directory.rank && site->nodes.count)
		require(directory.rank(directory.context, site->nodes.name[0]) == 0);
	free(rank_order_keys(&site->nodes, NULL));
	slurm_conf_file_destroy(site);
	return 0;
}
