#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/config/topology_file.h"
#include "common/power/tree.h"
#include "common/racks/rank_order.h"

void fuzz_require(bool holds, const char *condition)
{
	if (holds)
		return;
	fprintf(stderr, "not true: %s\n", condition);
	abort();
}

char *fuzz_text(const uint8_t *bytes, size_t size)
{
	return memcpy(alloc_array(size + 1, 1), bytes, size);
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	/* Emptying the file first would have ext4 flush it at each close. */
	require(fd >= 0 && write(fd, bytes, size) == (ssize_t)size &&
		ftruncate(fd, (off_t)size) == 0);
	close(fd);
	return name;
}

bool fuzz_includes_elsewhere(const char *name)
{
	char *text = file_read_text(name, 1, &(bool){false}, NOWHERE, &(struct diag){0});
	bool might = text && strcasestr(text, "include") && strchr(text, '/');

	free(text);
	return might;
}

void fuzz_load_cluster(const char *topology_file, const char *config_file)
{
	struct diag diag = {0};
	struct blocks *blocks = topology_file_read(topology_file, "lab", false, &diag);
	struct config *config = config_read(config_file, "lab", &diag);
	struct cluster *cluster = NULL;
	struct power_tree *tree = NULL;

	if (blocks && config)
		cluster = cluster_create(blocks, config, (struct node_directory){0}, &diag);
	if (cluster) {
		free(rank_order_keys(&cluster->nodes, blocks));
		tree = power_tree_create(cluster, config, &diag);
	}
	require(tree || diag.error[0]);
	power_tree_destroy(tree);
	cluster_destroy(cluster);
	config_destroy(config);
	blocks_destroy(blocks);
}
