#include "plugins/ctld/layout.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/config/topology_file.h"
#include "common/racks/rank_order.h"

#define NO_BLOCK (-1)

static struct {
	struct blocks *blocks;
	struct name_index *block_index;
	int32_t *block_of; /* for each topology, for each of Slurm's nodes */
	char *first_topology;
	atomic_bool stale;
	pthread_mutex_t lock; /* several threads may hold Slurm's read lock */
} layout = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void log_warning(void *context, const char *text)
{
	(void)context;
	error("nvl72: %s", text);
}

static struct blocks *read_blocks(struct diag *diag)
{
	char *sibling = get_extra_conf_path("topology.conf"), *path = topology_file_beside(sibling);
	struct blocks *blocks =
		topology_file_read(path, slurm_conf.cluster_name, RELEASE_HAS_TOPOLOGY_YAML, diag);

	if (!blocks)
		fatal("nvl72: %s", diag->error);
	xfree(sibling);
	free(path);
	return blocks;
}

static int32_t slurm_index_of(const void *context, const char *name)
{
	const node_record_t *node = find_node_record2((char *)name);

	(void)context;
	return node ? (int32_t)node->index : -1;
}

void layout_rank_nodes(void)
{
	struct blocks *blocks = read_blocks(&(struct diag){0});
	struct names names = {0};
	node_record_t *node;

	for (int i = 0; (node = next_node(&i)); i++)
		names_add(&names, node->name);

	uint32_t *keys = rank_order_keys(&names, blocks);

	for (int i = 0, n = 0; (node = next_node(&i)); i++)
		node->node_rank = keys[n++];
	free(keys);
	names_clear(&names);
	blocks_destroy(blocks);
}

static void index_nodes(struct racks *racks)
{
	const struct cluster *cluster = racks->cluster;

	free(racks->slurm_index);
	racks->slurm_index = alloc_array(cluster->nodes.count, sizeof(*racks->slurm_index));
	bit_clear_all(racks->in_racks);
	for (int i = 0; i < node_record_count; i++)
		racks->rack_of[i] = racks->node_of[i] = -1;
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];

		for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
			int index = slurm_index_of(NULL, cluster->nodes.name[n]);

			racks->slurm_index[n] = index;
			racks->rack_of[index] = (int32_t)r;
			racks->node_of[index] = (int32_t)n;
			bit_set(racks->in_racks, index);
		}
	}
}

/*
 * Frees the node names of all blocks, by giving the blocks an empty list of nodes. The next build
 * takes the names from Slurm and block_of, so they would only take up memory until then.
 */
static void free_node_names(struct blocks *blocks)
{
	blocks_rearrange(blocks, NULL, NULL, 0);
}

static bool build_cluster(struct racks *racks, struct diag *diag)
{
	struct cluster *cluster = cluster_create(
		layout.blocks, racks->config, (struct node_directory){slurm_index_of, NULL}, diag);

	free_node_names(layout.blocks);
	if (!cluster)
		return false;
	cluster_destroy(racks->cluster);
	free(racks->layout);
	racks->cluster = cluster;
	racks->layout = report_encode_layout(cluster);
	racks->layout_version++;
	index_nodes(racks);
	return true;
}

static void *renew(void *array, size_t count, size_t size)
{
	free(array);
	return alloc_array(count, size);
}

static void forget_nodes(struct racks *racks)
{
	size_t count = (size_t)node_record_count;

	racks->rack_of = renew(racks->rack_of, count, sizeof(*racks->rack_of));
	racks->node_of = renew(racks->node_of, count, sizeof(*racks->node_of));
	racks->borrowed = renew(racks->borrowed, count, sizeof(*racks->borrowed));
	racks->recalled_until = renew(racks->recalled_until, count, sizeof(*racks->recalled_until));
	racks->holds = renew(racks->holds, count, sizeof(*racks->holds));
	racks->wariness = renew(racks->wariness, count, sizeof(*racks->wariness));
	FREE_NULL_BITMAP(racks->in_racks);
	racks->in_racks = bit_alloc(node_record_count);
}

static int32_t *block_of(uint32_t topology, uint32_t index)
{
	return &layout.block_of[(size_t)topology * (size_t)node_record_count + index];
}

static void take_blocks(struct blocks *blocks)
{
	size_t places = (size_t)blocks->topologies.count * (size_t)node_record_count;

	name_index_destroy(layout.block_index);
	blocks_destroy(layout.blocks);
	layout.blocks = blocks;
	layout.block_index = name_index_create(&blocks->names);
	layout.block_of = renew(layout.block_of, places, sizeof(*layout.block_of));
	layout.stale = false;
	for (size_t i = 0; i < places; i++)
		layout.block_of[i] = NO_BLOCK;
	for (uint32_t b = 0; b < blocks->names.count; b++) {
		for (uint32_t n = 0; n < blocks->block[b].node_count; n++) {
			int32_t index = slurm_index_of(
				NULL, blocks->nodes.name[blocks->block[b].first_node + n]);

			if (index >= 0)
				*block_of(blocks->block[b].topology, (uint32_t)index) = (int32_t)b;
		}
	}
}

static int find_lowest_tier(void *item, void *lowest)
{
	const part_record_t *partition = item;

	if (!racks_is_lend_partition(partition))
		*(uint16_t *)lowest = MIN(*(uint16_t *)lowest, partition->priority_tier);
	return 0;
}

/* Slurm keeps the nodes of a waiting job's partition from all jobs behind it. */
static int put_borrowers_last(void *item, void *lowest)
{
	part_record_t *partition = item;

	if (!racks_is_lend_partition(partition) || partition->priority_tier < *(uint16_t *)lowest)
		return 0;
	partition->priority_tier = 0;
	if (*(uint16_t *)lowest)
		info("nvl72: partition %s gets PriorityTier=0, since its jobs are borrowers",
		     partition->name);
	else
		error("nvl72: waiting borrowers of partition %s can delay other jobs; give the "
		      "other partitions a PriorityTier above 0",
		      partition->name);
	return 0;
}

void layout_load(void)
{
	struct racks *racks = racks_get();
	struct diag diag = {.warn = log_warning};
	char *path = get_extra_conf_path("nvl72.conf");
	uint16_t lowest_tier = UINT16_MAX;

	take_blocks(read_blocks(&diag));
	forget_nodes(racks);
	config_destroy(racks->config);
	racks->config = config_read(path, slurm_conf.cluster_name, &diag);
	if (!racks->config || !build_cluster(racks, &diag))
		fatal("nvl72: %s", diag.error);
	xfree(path);
	list_for_each_ro(part_list, find_lowest_tier, &lowest_tier);
	list_for_each(part_list, put_borrowers_last, &lowest_tier);
	info("nvl72: %u racks with %u nodes", racks->cluster->rack_count,
	     racks->cluster->nodes.count);
	if (racks->failover.racks_loaded)
		racks->failover.racks_loaded();
}

void layout_load_if_first(const char *topology)
{
	if (!layout.first_topology)
		layout.first_topology = alloc_string(topology);
	if (strcmp(layout.first_topology, topology) == 0)
		layout_load();
}

void layout_move_node(const node_record_t *node, const char *topology, const char *block)
{
	for (uint32_t t = 0; layout.blocks && t < layout.blocks->topologies.count; t++) {
		if (strcmp(layout.blocks->topologies.name[t], topology) != 0)
			continue;

		int32_t to = NO_BLOCK;

		if (block)
			to = blocks_find(layout.blocks, layout.block_index, t, block);
		if (*block_of(t, node->index) != to)
			layout.stale = true;
		*block_of(t, node->index) = to;
	}
}

/* Each node goes to the first topology that has it. */
static void rearrange_blocks(void)
{
	char **names = alloc_array((size_t)node_record_count, sizeof(*names));
	uint32_t *blocks = alloc_array((size_t)node_record_count, sizeof(*blocks)), count = 0;
	const node_record_t *node;

	for (int i = 0; (node = next_node(&i)); i++) {
		int32_t block = NO_BLOCK;

		for (uint32_t t = 0; block == NO_BLOCK && t < layout.blocks->topologies.count; t++)
			block = *block_of(t, node->index);
		if (block == NO_BLOCK)
			continue;
		names[count] = node->name;
		blocks[count++] = (uint32_t)block;
	}
	blocks_rearrange(layout.blocks, names, blocks, count);
	free(blocks);
	free(names);
}

void layout_refresh(void)
{
	struct diag diag = {0};

	if (!layout.stale)
		return;
	pthread_mutex_lock(&layout.lock);
	if (layout.stale) {
		rearrange_blocks();
		if (!build_cluster(racks_get(), &diag))
			error("nvl72: the racks stay as they were: %s", diag.error);
		layout.stale = false;
	}
	pthread_mutex_unlock(&layout.lock);
}
