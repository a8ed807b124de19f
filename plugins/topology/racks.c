#include "plugins/topology/racks.h"

#include <stdlib.h>

#include "common/file.h"

#define PREFETCH_NODES 8

static struct racks racks;

struct racks *racks_get(void)
{
	return &racks;
}

static void log_warning(void *context, const char *text)
{
	(void)context;
	error("nvl72: %s", text);
}

static struct blocks *read_blocks(struct diag *diag)
{
	struct blocks *blocks = blocks_read(topo_conf, slurm_conf.cluster_name, diag);

	if (!blocks)
		fatal("nvl72: %s", diag->error);
	return blocks;
}

static int32_t slurm_index_of(const void *context, const char *name)
{
	const node_record_t *node = find_node_record2((char *)name);

	(void)context;
	return node ? (int32_t)node->index : -1;
}

/*
 * Nodes keep the order of slurm.conf, as under topology/block, except that each block is gathered
 * where its first node stands. Node numbers have 16 bits, so both fit in one rank.
 */
void racks_rank_nodes(void)
{
	struct diag diag = {0};
	struct blocks *blocks = read_blocks(&diag);
	node_record_t *node;

	for (int i = 0; (node = next_node(&i)); i++)
		node->node_rank = (uint32_t)i << 16 | (uint32_t)i;
	for (uint32_t b = 0; b < blocks->names.count; b++) {
		char **names = blocks->nodes.name + blocks->block[b].first_node;
		uint32_t first = UINT32_MAX;

		for (uint32_t i = 0; i < blocks->block[b].node_count; i++) {
			if ((node = find_node_record2(names[i])))
				first = MIN(first, node->index);
		}
		for (uint32_t i = 0; i < blocks->block[b].node_count; i++) {
			if ((node = find_node_record2(names[i])))
				node->node_rank = first << 16 | node->index;
		}
	}
	blocks_destroy(blocks);
}

static void unload(void)
{
	cluster_destroy(racks.cluster);
	config_destroy(racks.config);
	free(racks.layout);
	free(racks.slurm_index);
	free(racks.rack_of);
	free(racks.node_of);
	free(racks.borrowed);
	free(racks.recalled_until);
	free(racks.holds);
	FREE_NULL_BITMAP(racks.in_racks);
}

static void index_nodes(void)
{
	const struct cluster *cluster = racks.cluster;

	racks.slurm_index = alloc_array(cluster->nodes.count, sizeof(*racks.slurm_index));
	racks.rack_of = alloc_array((size_t)node_record_count, sizeof(*racks.rack_of));
	racks.node_of = alloc_array((size_t)node_record_count, sizeof(*racks.node_of));
	racks.borrowed = alloc_array((size_t)node_record_count, sizeof(*racks.borrowed));
	racks.recalled_until =
		alloc_array((size_t)node_record_count, sizeof(*racks.recalled_until));
	racks.holds = alloc_array((size_t)node_record_count, sizeof(*racks.holds));
	racks.in_racks = bit_alloc(node_record_count);
	for (int i = 0; i < node_record_count; i++)
		racks.rack_of[i] = racks.node_of[i] = -1;
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];

		for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
			int index = slurm_index_of(NULL, cluster->nodes.name[n]);

			racks.slurm_index[n] = index;
			racks.rack_of[index] = (int32_t)r;
			racks.node_of[index] = (int32_t)n;
			bit_set(racks.in_racks, index);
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

void racks_load(void)
{
	struct diag diag = {.warn = log_warning};
	struct blocks *blocks = read_blocks(&diag);
	char *path = get_extra_conf_path("nvl72.conf");
	uint16_t lowest_tier = UINT16_MAX;

	unload();
	racks.config = config_read(path, slurm_conf.cluster_name, &diag);
	racks.cluster =
		racks.config ? cluster_create(blocks, racks.config,
					      (struct node_directory){slurm_index_of, NULL}, &diag)
			     : NULL;
	if (!racks.cluster)
		fatal("nvl72: %s", diag.error);
	xfree(path);
	blocks_destroy(blocks);
	index_nodes();
	list_for_each_ro(part_list, find_lowest_tier, &lowest_tier);
	list_for_each(part_list, put_borrowers_last, &lowest_tier);
	racks.layout = report_encode_layout(racks.cluster);
	info("nvl72: %u racks with %u nodes", racks.cluster->rack_count,
	     racks.cluster->nodes.count);
	if (racks.failover.racks_loaded)
		racks.failover.racks_loaded();
}

bool racks_is_full_rack_partition(const part_record_t *partition)
{
	return partition &&
	       names_contain(&racks.config->full_rack_partitions.names, partition->name);
}

bool racks_are_lent(void)
{
	return racks.failover.racks_loaded && racks.config &&
	       racks.config->lend_partitions.names.count;
}

bool racks_is_lend_partition(const part_record_t *partition)
{
	return partition && racks_are_lent() &&
	       names_contain(&racks.config->lend_partitions.names, partition->name);
}

bool racks_node_is_lent(const node_record_t *node)
{
	return node && racks.borrowed[node->index] &&
	       node->run_job_cnt + node->sus_job_cnt + node->comp_job_cnt >
		       (racks.holds[node->index] > 0);
}

bool racks_node_is_out(const node_record_t *node)
{
	return IS_NODE_DOWN(node) || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node);
}

static inline enum role role_of(const node_record_t *node)
{
	if (!node)
		return ROLE_DOWN;
	if (racks_node_is_lent(node) && (node->run_job_cnt || !racks_node_is_out(node)))
		return racks.holds[node->index] ? ROLE_HELD : ROLE_LENT;
	if (node->run_job_cnt || node->sus_job_cnt)
		return ROLE_IN_USE;
	if (racks_node_is_out(node) || IS_NODE_FUTURE(node))
		return ROLE_DOWN;
	if (racks.holds[node->index])
		return ROLE_HELD;
	/* The tasks of a job that is ending still run. */
	if (node->comp_job_cnt)
		return ROLE_IN_USE;
	return IS_NODE_NO_RESPOND(node) ? ROLE_DOWN : ROLE_IDLE;
}

enum role racks_node_role(const node_record_t *node)
{
	return role_of(node);
}

/* Slurm's node records lie apart in memory, and waiting for them is most of a small job's plan. */
static inline void prefetch_ahead_of(uint32_t n)
{
	const node_record_t *node =
		n + PREFETCH_NODES < racks.cluster->nodes.count
			? node_record_table_ptr[racks.slurm_index[n + PREFETCH_NODES]]
			: NULL;

	if (!node)
		return;
	__builtin_prefetch(&node->comp_job_cnt);
	__builtin_prefetch(&node->node_state);
	__builtin_prefetch(&node->run_job_cnt);
	__builtin_prefetch(&node->sus_job_cnt);
}

char *racks_roles(void)
{
	char *roles = alloc_array(racks.cluster->nodes.count + 1, 1);

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++) {
		prefetch_ahead_of(n);
		roles[n] = (char)role_of(node_record_table_ptr[racks.slurm_index[n]]);
	}
	return roles;
}

bool *racks_reserve(const char *roles)
{
	bool *kept = alloc_array(racks.cluster->rack_count, sizeof(*kept));
	bool *reserve = alloc_array(racks.cluster->rack_count, sizeof(*reserve));

	racks_mark_only_racks(kept);
	roles_mark_reserve(racks.cluster, roles, kept, reserve);
	free(kept);
	return reserve;
}

static int mark_if_only_rack(void *item, void *kept)
{
	const part_record_t *partition = item;
	int32_t only = -1;

	for (int i = 0; partition->node_bitmap && !racks_is_lend_partition(partition) &&
			next_node_bitmap(partition->node_bitmap, &i);
	     i++) {
		if (racks.rack_of[i] < 0 || racks.rack_of[i] == only)
			continue;
		if (only >= 0)
			return 0;
		only = racks.rack_of[i];
	}
	if (only >= 0)
		((bool *)kept)[only] = true;
	return 0;
}

void racks_mark_only_racks(bool *kept)
{
	if (racks.config->reserve.racks || racks.config->reserve.share_ppm)
		list_for_each_ro(part_list, mark_if_only_rack, kept);
}

bitstr_t *racks_to_bitmap(const bool *nodes)
{
	bitstr_t *bitmap = bit_alloc(node_record_count);

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++) {
		if (nodes[n])
			bit_set(bitmap, racks.slurm_index[n]);
	}
	return bitmap;
}

bool *racks_from_bitmap(bitstr_t *bitmap)
{
	bool *nodes = alloc_array(racks.cluster->nodes.count, sizeof(*nodes));

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++)
		nodes[n] = bit_test(bitmap, racks.slurm_index[n]);
	return nodes;
}
