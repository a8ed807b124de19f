#include "common/config/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

/* Slurm's levels when BlockSizes is absent: 1, 2, 4, 8 and 16 blocks. */
#define DEFAULT_LEVELS 0x1fU
#define NO_BLOCK_LINE                                                                              \
	"no BlockName line; each rack needs one, such as BlockName=r001 Nodes=n[0001-0018]"

static bool add_block(struct blocks *blocks, const struct conf_line *line, struct diag *diag)
{
	blocks->block = alloc_grow(blocks->block, blocks->names.count, sizeof(*blocks->block));

	struct block *block = &blocks->block[blocks->names.count];
	const char *name = line->pairs[0].value;

	names_add(&blocks->names, name);
	block->at = line->pairs[0].at;
	block->first_node = blocks->nodes.count;
	block->topology = blocks->topologies.count - 1;
	for (const struct conf_pair *pair = line->pairs + 1; pair < line->pairs + line->count;
	     pair++) {
		if (!conf_key_is(pair, "Nodes"))
			return diag_fail_at(
				diag, pair->at,
				"unknown key '%.80s' on a BlockName line, which takes Nodes",
				pair->key);
		if (!conf_names(pair, &blocks->nodes, diag))
			return false;
		if (blocks->nodes.count > (uint64_t)NAMES_MAX * blocks->topologies.count)
			return diag_fail_at(diag, pair->at, "more than %d nodes, Slurm's limit",
					    NAMES_MAX);
	}
	block->listed_count = block->node_count = blocks->nodes.count - block->first_node;
	blocks->unsettled |= !block->node_count;
	if (block->node_count || blocks->sparse)
		return true;
	return diag_fail_at(diag, block->at,
			    "block %.80s has no Nodes; Slurm takes empty blocks only from 25.05 on",
			    name);
}

/* A set bit n stands for groups of 2^n blocks. Returns 0 if the value is not valid. */
static uint32_t parse_sizes(const char *value, uint32_t *base_size)
{
	char *copy = alloc_string(value), *rest = NULL;
	uint32_t levels = 0;

	*base_size = 0;
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		uint32_t size = 0, group = 0;

		if (parse_u32(word, INT32_MAX, &size) && size) {
			if (!*base_size)
				*base_size = size;
			if (size % *base_size == 0)
				group = size / *base_size;
		}
		if (!group || (group & (group - 1)) || group >= 1U << BLOCKS_MAX_LEVELS) {
			levels = 0;
			break;
		}
		levels |= group;
	}
	free(copy);
	return levels;
}

static bool set_levels(struct blocks *blocks, const struct conf_pair *sizes, struct diag *diag)
{
	uint32_t base_size = 0, own = 0;
	uint32_t levels = sizes ? parse_sizes(sizes->value, &base_size) : DEFAULT_LEVELS;

	if (sizes && !levels)
		return diag_fail_at(
			diag, sizes->at,
			"BlockSizes=%.80s is not valid: give a positive size, then any "
			"larger ones that are it times a power of two, such as 18,36,72",
			sizes->value);
	for (uint32_t i = 0; i < blocks->level_count; i++)
		own |= blocks->level_blocks[i];
	if (own && own != levels) {
		struct origin at = sizes ? sizes->at : blocks->block[blocks->names.count - 1].at;

		diag_warn_at(diag, at,
			     "racks are grouped by the block sizes of topology %.80s, here too",
			     blocks->topologies.name[0]);
	}
	if (own)
		return true;
	blocks->base_size = base_size;
	for (uint32_t level = 0; level < BLOCKS_MAX_LEVELS; level++) {
		if (levels & 1U << level)
			blocks->level_blocks[blocks->level_count++] = 1U << level;
	}
	return true;
}

static uint32_t block_of_node(const struct blocks *blocks, uint32_t node)
{
	uint32_t b = 0;

	while (node >= blocks->block[b].first_node + blocks->block[b].node_count)
		b++;
	return b;
}

/* Finds the first name from `start` on that has an earlier twin there. */
static bool find_repeat(const struct names *names, uint32_t start, uint32_t *first,
			uint32_t *second)
{
	if (start == names->count)
		return false;

	struct names tail = {names->name + start, names->count - start};
	struct name_index *index = name_index_create(&tail);

	for (*second = start; *second < names->count; ++*second) {
		*first = start + (uint32_t)name_index_find(index, names->name[*second]);
		if (*first != *second)
			break;
	}
	name_index_destroy(index);
	return *second < names->count;
}

static bool check_unique(const struct blocks *blocks, uint32_t start, struct diag *diag)
{
	uint32_t first = 0, second = 0;

	if (find_repeat(&blocks->names, start, &first, &second))
		return diag_fail_at(diag, blocks->block[second].at,
				    "block %.80s is already defined at line %u",
				    blocks->names.name[second], blocks->block[first].at.line);
	if (!find_repeat(&blocks->nodes, blocks->block[start].first_node, &first, &second))
		return true;

	uint32_t a = block_of_node(blocks, first), b = block_of_node(blocks, second);

	if (a == b)
		return diag_fail_at(diag, blocks->block[b].at,
				    "node %.80s is listed twice in %.80s",
				    blocks->nodes.name[second], blocks->names.name[b]);
	return diag_fail_at(
		diag, blocks->block[b].at,
		"node %.80s is in two racks, %.80s (line %u) and %.80s; a node belongs to "
		"one NVLink domain",
		blocks->nodes.name[second], blocks->names.name[a], blocks->block[a].at.line,
		blocks->names.name[b]);
}

/* No BlockSizes group, and no name, is shared with an earlier topology. */
static void set_apart(struct blocks *blocks, uint32_t start)
{
	struct names earlier = {blocks->names.name, start};
	struct name_index *index = name_index_create(&earlier);
	uint32_t span = 1, first = 0;

	if (start)
		first = blocks->block[start - 1].position + 1;

	while (span < blocks->names.count - start)
		span *= 2;
	first = divide_up(first, span) * span;
	for (uint32_t b = start; b < blocks->names.count; b++) {
		char *name = blocks->names.name[b];

		blocks->block[b].position = first + b - start;
		if (name_index_find(index, name) < 0)
			continue;
		blocks->names.name[b] = alloc_format(
			"%s:%s", blocks->topologies.name[blocks->block[b].topology], name);
		free(name);
	}
	name_index_destroy(index);
}

/* Its blocks are those from `start` on. */
static bool finish_topology(struct blocks *blocks, uint32_t start, const struct conf_pair *sizes,
			    struct origin at, struct diag *diag)
{
	if (blocks->names.count == start && sizes)
		return diag_fail_at(diag, sizes->at,
				    "no racks: the file has BlockSizes=%.80s but " NO_BLOCK_LINE,
				    sizes->value);
	if (blocks->names.count == start)
		return diag_fail_at(diag, at, "no racks: the file has " NO_BLOCK_LINE);
	if (!sizes && blocks->nodes.count == blocks->block[start].first_node)
		return diag_fail_at(
			diag, blocks->block[start].at,
			"no block has nodes yet, so Slurm needs the block sizes, such as 18");
	if (!set_levels(blocks, sizes, diag) || !check_unique(blocks, start, diag))
		return false;
	set_apart(blocks, start);
	return true;
}

static bool starts_topology(const struct conf_line *line)
{
	return strcmp(line->pairs[0].key, BLOCKS_TOPOLOGY_KEY) == 0;
}

/* Moves `line` on to the next topology. */
static bool add_topology(struct blocks *blocks, const struct conf_line **line, struct diag *diag)
{
	const struct conf_line *end = blocks->source->lines + blocks->source->count;
	const struct conf_pair *sizes = NULL;
	const char *name = "default";
	uint32_t start = blocks->names.count;

	if (*line < end && starts_topology(*line)) {
		name = (*line)->pairs[0].value;
		++*line;
	}
	names_add(&blocks->topologies, name);
	for (; *line < end && !starts_topology(*line); ++*line) {
		const struct conf_pair *pairs = (*line)->pairs;

		if (conf_key_is(pairs, "BlockName")) {
			if (!add_block(blocks, *line, diag))
				return false;
			continue;
		}
		for (sizes = pairs; sizes < pairs + (*line)->count; sizes++) {
			if (!conf_key_is(sizes, "BlockSizes"))
				return diag_fail_at(
					diag, sizes->at,
					"unknown key '%.80s'; racks are described by "
					"BlockName and BlockSizes lines, as for topology/block",
					sizes->key);
		}
		sizes--;
	}
	return finish_topology(blocks, start, sizes,
			       (struct origin){blocks->source->paths.name[0], 1}, diag);
}

static bool apply_lines(struct blocks *blocks, struct diag *diag)
{
	const struct conffile *source = blocks->source;
	const struct conf_line *line = source->lines;

	if (source->has_mark)
		return diag_fail_at(
			diag, (struct origin){source->has_mark, 1},
			"Slurm cannot read a byte-order mark; save this file as plain UTF-8");
	if (!source->count)
		return diag_fail_at(diag, (struct origin){source->paths.name[0], 1},
				    "no racks: the file has " NO_BLOCK_LINE);
	do {
		if (!add_topology(blocks, &line, diag))
			return false;
	} while (line < source->lines + source->count);
	return true;
}

struct blocks *blocks_create(struct conffile *source, bool sparse, struct diag *diag)
{
	struct blocks *blocks = alloc_array(1, sizeof(*blocks));

	blocks->source = source;
	blocks->sparse = sparse;
	if (source && apply_lines(blocks, diag))
		return blocks;
	blocks_destroy(blocks);
	return NULL;
}

int32_t blocks_find(const struct blocks *blocks, const struct name_index *index, uint32_t topology,
		    const char *name)
{
	int32_t block = name_index_find(index, name);

	if (block < 0 || blocks->block[block].topology == topology)
		return block;

	char *full = alloc_format("%s:%s", blocks->topologies.name[topology], name);

	block = name_index_find(index, full);
	free(full);
	return block;
}

void blocks_rearrange(struct blocks *blocks, char *const *nodes, const uint32_t *block_of,
		      uint32_t count)
{
	struct names sorted = {alloc_array(count, sizeof(char *)), count};

	for (uint32_t b = 0; b < blocks->names.count; b++)
		blocks->block[b].node_count = 0;
	for (uint32_t n = 0; n < count; n++)
		blocks->block[block_of[n]].node_count++;
	for (uint32_t b = 0, first = 0; b < blocks->names.count; b++) {
		blocks->block[b].first_node = first;
		first += blocks->block[b].node_count;
		blocks->block[b].node_count = 0;
	}
	for (uint32_t n = 0; n < count; n++) {
		struct block *block = &blocks->block[block_of[n]];

		sorted.name[block->first_node + block->node_count++] = alloc_string(nodes[n]);
	}
	names_clear(&blocks->nodes);
	blocks->nodes = sorted;
	blocks->unsettled = true;
}

void blocks_destroy(struct blocks *blocks)
{
	if (!blocks)
		return;
	names_clear(&blocks->topologies);
	names_clear(&blocks->names);
	names_clear(&blocks->nodes);
	free(blocks->block);
	conffile_destroy(blocks->source);
	free(blocks);
}
