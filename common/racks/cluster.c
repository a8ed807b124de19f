#include "common/racks/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

/* What nvl72.conf says of one block. */
struct block_rules {
	bool ignored;
	const struct rack_rule *rack;
	const struct fabric_rule *fabric;
};

struct builder {
	const struct blocks *blocks;
	const struct config *config;
	struct node_directory directory;
	struct diag *diag;
	struct name_index *block_index;
	struct name_index *node_index;
	struct block_rules *rules;
	uint32_t *block_of_rack;
	struct cluster *cluster;
	uint32_t base_size;
};

static uint32_t find_or_add_fabric(struct cluster *cluster, const char *name)
{
	uint32_t fabric = 0;

	while (fabric < cluster->fabrics.count && strcmp(cluster->fabrics.name[fabric], name) != 0)
		fabric++;
	if (fabric == cluster->fabrics.count)
		names_add(&cluster->fabrics, name);
	return fabric;
}

static uint32_t find_or_add_pool(struct cluster *cluster, const struct rack *rack)
{
	for (uint32_t p = 0; p < cluster->pool_count; p++) {
		if (cluster->pools[p].fabric == rack->fabric &&
		    cluster->pools[p].platform == rack->platform)
			return p;
	}
	cluster->pools = alloc_grow(cluster->pools, cluster->pool_count, sizeof(struct pool));
	cluster->pools[cluster->pool_count] =
		(struct pool){.fabric = rack->fabric, .platform = rack->platform};
	return cluster->pool_count++;
}

void cluster_add_rack(struct cluster *cluster, struct rack rack, const char *fabric,
		      const struct names *nodes)
{
	rack.name = alloc_string(rack.name);
	rack.first_node = cluster->nodes.count;
	rack.node_count = nodes->count;
	rack.slice_nodes = min_u32(rack.slice_nodes, nodes->count);
	rack.fabric = find_or_add_fabric(cluster, fabric);
	rack.pool = find_or_add_pool(cluster, &rack);
	cluster->pools[rack.pool].rack_count++;
	for (uint32_t i = 0; i < nodes->count; i++)
		names_add(&cluster->nodes, nodes->name[i]);
	cluster->racks = alloc_grow(cluster->racks, cluster->rack_count, sizeof(rack));
	cluster->racks[cluster->rack_count++] = rack;
}

/*
 * A generator drops a rack from the topology when its nodes are gone, so a rule for a rack that
 * is not there only earns a warning. Returns NULL for such a name; `missing` counts them.
 */
static struct block_rules *find_rules(struct builder *builder, const char *name, struct origin at,
				      uint32_t *missing)
{
	int32_t block = name_index_find(builder->block_index, name);

	if (block >= 0)
		return &builder->rules[block];
	if ((*missing)++ == 0)
		diag_warn_at(builder->diag, at, "%s has no block named %.80s",
			     builder->blocks->source->paths.name[0], name);
	return NULL;
}

static bool attach_rack_rule(struct builder *builder, const struct rack_rule *rule)
{
	for (uint32_t i = 0, missing = 0; i < rule->racks.count; i++) {
		const char *name = rule->racks.name[i];
		struct block_rules *rules = find_rules(builder, name, rule->at, &missing);

		if (rules && rules->rack && rules->rack != rule)
			return diag_fail_at(builder->diag, rule->at,
					    "rack %.80s already has a RackName line, at %s:%u",
					    name, rules->rack->at.file, rules->rack->at.line);
		if (rules)
			rules->rack = rule;
	}
	return true;
}

static bool attach_fabric_rule(struct builder *builder, const struct fabric_rule *rule)
{
	for (uint32_t i = 0, missing = 0; i < rule->racks.count; i++) {
		const char *name = rule->racks.name[i];
		struct block_rules *rules = find_rules(builder, name, rule->at, &missing);

		if (rules && rules->fabric && strcmp(rules->fabric->name, rule->name) != 0)
			return diag_fail_at(
				builder->diag, rule->at,
				"rack %.80s is in two fabrics, %.80s (line %u) and %.80s", name,
				rules->fabric->name, rules->fabric->at.line, rule->name);
		if (rules)
			rules->fabric = rule;
	}
	return true;
}

static bool attach_rules(struct builder *builder)
{
	const struct config *config = builder->config;
	const struct names *ignored = &config->ignore_blocks.names;
	bool ok = true;

	/* A catch-all block comes and goes with the nodes that lack a rack. */
	for (uint32_t i = 0; i < ignored->count; i++) {
		int32_t block = name_index_find(builder->block_index, ignored->name[i]);

		if (block >= 0)
			builder->rules[block].ignored = true;
	}
	for (uint32_t i = 0; ok && i < config->rack_rule_count; i++)
		ok = attach_rack_rule(builder, &config->rack_rules[i]);
	for (uint32_t i = 0; ok && i < config->fabric_rule_count; i++)
		ok = attach_fabric_rule(builder, &config->fabric_rules[i]);
	return ok;
}

struct ranked_node {
	int32_t rank;
	const char *name;
};

static int by_rank(const void *left, const void *right)
{
	const struct ranked_node *a = left, *b = right;

	return compare_u64((uint64_t)a->rank, (uint64_t)b->rank);
}

/* The block's nodes that Slurm knows and no earlier topology has, in rank order. */
static struct names known_nodes(struct builder *builder, uint32_t b)
{
	const struct block *block = &builder->blocks->block[b];
	struct ranked_node *ranked = alloc_array(block->node_count, sizeof(*ranked));
	struct node_directory directory = builder->directory;
	const char *unknown = NULL;
	struct names nodes = {0};
	uint32_t count = 0, unknown_count = 0;

	for (uint32_t i = 0; i < block->node_count; i++) {
		const char *name = builder->blocks->nodes.name[block->first_node + i];
		int32_t rank = (int32_t)i;

		if (directory.rank)
			rank = directory.rank(directory.context, name);

		if (block->topology &&
		    (uint32_t)name_index_find(builder->node_index, name) < block->first_node)
			continue;
		if (rank >= 0)
			ranked[count++] = (struct ranked_node){rank, name};
		else if (!unknown_count++)
			unknown = name;
	}
	if (unknown)
		diag_warn_at(
			builder->diag, block->at,
			"%u of the nodes of %.80s are not in slurm.conf, the first being %.80s",
			unknown_count, builder->blocks->names.name[b], unknown);
	qsort(ranked, count, sizeof(*ranked), by_rank);
	for (uint32_t i = 0; i < count; i++)
		names_add(&nodes, ranked[i].name);
	free(ranked);
	return nodes;
}

/* In Slurm 24.11, no block is smaller than the first of BlockSizes, or than the first block. */
static bool check_base_size(struct builder *builder, uint32_t b, uint32_t node_count)
{
	const struct blocks *blocks = builder->blocks;

	if (!builder->base_size)
		builder->base_size = node_count;
	if (blocks->sparse || node_count >= builder->base_size)
		return true;
	return diag_fail_at(
		builder->diag, blocks->block[b].at,
		"block %.80s has %u nodes, and Slurm wants at least %u, the size of %s; "
		"BlockSizes=%u would allow it",
		blocks->names.name[b], node_count, builder->base_size,
		blocks->base_size ? "BlockSizes" : "the first block", max_u32(node_count, 1));
}

static bool add_block(struct builder *builder, uint32_t b, const struct names *nodes)
{
	const struct block *block = &builder->blocks->block[b];
	const struct block_rules *rules = &builder->rules[b];
	const struct rack_settings *defaults = &builder->config->defaults;
	struct rack_settings own = rules->rack ? rules->rack->settings : (struct rack_settings){0};
	struct rack rack = {
		.name = builder->blocks->names.name[b],
		.platform = own.platform ? own.platform : defaults->platform,
		.block = block->position,
	};
	/* A rack stays one when a node joins it before another has left. */
	bool oversized = min_u32(nodes->count, block->listed_count) > rack.platform->nodes ||
			 nodes->count > RACK_MAX_NODES;

	if (!check_base_size(builder, b, nodes->count))
		return false;
	if (rules->ignored || !nodes->count)
		return true;
	if (oversized) {
		diag_warn_at(
			builder->diag, block->at,
			"block %.80s has %u nodes and a %s rack has %u, so it is not used as a "
			"rack; in nvl72.conf, list it in IgnoreBlocks or give its Platform",
			rack.name, nodes->count, rack.platform->name, rack.platform->nodes);
		return true;
	}

	rack.slice_nodes = own.slice_nodes;
	/* The cluster's SliceNodes speaks of the cluster's platform. */
	if (!rack.slice_nodes && rack.platform == defaults->platform)
		rack.slice_nodes = defaults->slice_nodes;
	if (!rack.slice_nodes)
		rack.slice_nodes = rack.platform->slice_nodes;
	builder->block_of_rack[builder->cluster->rack_count] = b;
	cluster_add_rack(builder->cluster, rack, rules->fabric ? rules->fabric->name : "", nodes);
	return true;
}

static bool add_blocks(struct builder *builder)
{
	const struct blocks *blocks = builder->blocks;
	bool ok = true;

	for (uint32_t b = 0; ok && b < blocks->names.count; b++) {
		struct names nodes = known_nodes(builder, b);

		ok = add_block(builder, b, &nodes);
		names_clear(&nodes);
	}
	if (!ok || builder->cluster->rack_count || blocks->unsettled)
		return ok;
	return diag_fail_at(
		builder->diag, blocks->block[0].at,
		"no racks: every block is in IgnoreBlocks, has no node of slurm.conf, or "
		"has more than the %u nodes of Platform=%s",
		builder->config->defaults.platform->nodes,
		builder->config->defaults.platform->name);
}

/* Short racks may fall below a SliceNodes, but not every rack that it speaks of. */
static bool check_slices(struct builder *builder)
{
	const struct config *config = builder->config;
	uint32_t *largest = alloc_array(config->rack_rule_count + 1, sizeof(*largest));
	bool ok = true;

	for (uint32_t r = 0; r < builder->cluster->rack_count; r++) {
		const struct rack *rack = &builder->cluster->racks[r];
		const struct rack_rule *rule = builder->rules[builder->block_of_rack[r]].rack;
		size_t source = config->rack_rule_count;

		if (rule && rule->settings.slice_nodes)
			source = (size_t)(rule - config->rack_rules);
		else if (rack->platform != config->defaults.platform)
			continue;
		largest[source] = max_u32(largest[source], rack->node_count);
	}
	for (uint32_t i = 0; ok && i <= config->rack_rule_count; i++) {
		const struct rack_settings *settings = &config->defaults;

		if (i < config->rack_rule_count)
			settings = &config->rack_rules[i].settings;

		if (largest[i] && settings->slice_nodes > largest[i])
			ok = diag_fail_at(
				builder->diag, settings->slice_at,
				"SliceNodes=%u is larger than the rack, which has %u nodes",
				settings->slice_nodes, largest[i]);
	}
	free(largest);
	return ok;
}

/* A generator puts the nodes that it found in no NVLink domain into a block of their own. */
static void warn_of_catch_all(struct builder *builder)
{
	const struct cluster *cluster = builder->cluster;
	const struct platform *platform = builder->config->defaults.platform;
	uint32_t largest = 0;

	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		if (cluster->racks[r].platform == platform)
			largest = max_u32(largest, cluster->racks[r].node_count);
	}
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];
		uint32_t b = builder->block_of_rack[r];

		if (builder->rules[b].rack || 2 * rack->node_count >= largest)
			continue;
		diag_warn_at(builder->diag, builder->blocks->block[b].at,
			     "block %.80s has only %u nodes where others have %u, and is used as a "
			     "rack; if it is no NVLink domain, list it in IgnoreBlocks of "
			     "nvl72.conf, and otherwise give it a RackName line",
			     rack->name, rack->node_count, largest);
	}
}

struct cluster *cluster_create(const struct blocks *blocks, const struct config *config,
			       struct node_directory directory, struct diag *diag)
{
	struct cluster *cluster = alloc_array(1, sizeof(*cluster));
	struct builder builder = {
		.blocks = blocks,
		.config = config,
		.directory = directory,
		.diag = diag,
		.block_index = name_index_create(&blocks->names),
		.block_of_rack = alloc_array(blocks->names.count, sizeof(uint32_t)),
		.rules = alloc_array(blocks->names.count, sizeof(*builder.rules)),
		.cluster = cluster,
		.base_size = blocks->base_size,
	};

	if (blocks->topologies.count > 1)
		builder.node_index = name_index_create(&blocks->nodes);

	bool ok = attach_rules(&builder) && add_blocks(&builder) &&
		  (blocks->unsettled || check_slices(&builder));

	if (ok && !blocks->unsettled)
		warn_of_catch_all(&builder);
	name_index_destroy(builder.block_index);
	name_index_destroy(builder.node_index);
	free(builder.block_of_rack);
	free(builder.rules);
	if (!ok) {
		cluster_destroy(cluster);
		return NULL;
	}
	for (uint32_t p = 0; p < cluster->pool_count; p++) {
		struct pool *pool = &cluster->pools[p];

		pool->reserve_racks = reserve_among(config->reserve, pool->rack_count);
	}
	cluster->level_count = blocks->level_count;
	memcpy(cluster->level_blocks, blocks->level_blocks, sizeof(cluster->level_blocks));
	return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
	if (!cluster)
		return;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		free(cluster->racks[r].name);
	free(cluster->racks);
	free(cluster->pools);
	names_clear(&cluster->nodes);
	names_clear(&cluster->fabrics);
	free(cluster);
}
