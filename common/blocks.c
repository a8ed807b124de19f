#include "common/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "common/number.h"

/* Slurm's levels when BlockSizes is absent: 1, 2, 4, 8 and 16 blocks. */
#define DEFAULT_LEVELS 0x1fU

static bool add_block(struct blocks *blocks, const struct conf_line *line, struct diag *diag)
{
	blocks->block = alloc_grow(blocks->block, blocks->names.count, sizeof(*blocks->block));

	struct block *block = &blocks->block[blocks->names.count];
	const char *name = line->pairs[0].value;

	names_add(&blocks->names, name);
	block->at = line->pairs[0].at;
	block->first_node = blocks->nodes.count;
	for (const struct conf_pair *pair = line->pairs + 1; pair < line->pairs + line->count;
	     pair++) {
		if (!conf_key_is(pair, "Nodes"))
			return diag_fail(
				diag, pair->at,
				"unknown key '%.80s' on a BlockName line, which takes Nodes",
				pair->key);
		if (!conf_names(pair, &blocks->nodes, diag))
			return false;
		if (blocks->nodes.count > NAMES_MAX)
			return diag_fail(diag, pair->at, "more than %d nodes, Slurm's limit",
					 NAMES_MAX);
	}
	block->node_count = blocks->nodes.count - block->first_node;
	return block->node_count ||
	       diag_fail(diag, block->at,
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
			*base_size = *base_size ? *base_size : size;
			group = size % *base_size ? 0 : size / *base_size;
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
	uint32_t levels = sizes ? parse_sizes(sizes->value, &blocks->base_size) : DEFAULT_LEVELS;

	if (sizes)
		blocks->sizes_at = sizes->at;
	if (sizes && !levels)
		return diag_fail(diag, sizes->at,
				 "BlockSizes=%.80s is not valid: give a positive size, then any "
				 "larger ones that are it times a power of two, such as 18,36,72",
				 sizes->value);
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

/* Finds the first name that has an earlier twin. */
static bool find_repeat(const struct names *names, uint32_t *first, uint32_t *second)
{
	struct name_index *index = name_index_create(names);

	for (*second = 0; *second < names->count; ++*second) {
		*first = (uint32_t)name_index_find(index, names->name[*second]);
		if (*first != *second)
			break;
	}
	name_index_destroy(index);
	return *second < names->count;
}

static bool check_unique(const struct blocks *blocks, struct diag *diag)
{
	uint32_t first = 0, second = 0;

	if (find_repeat(&blocks->names, &first, &second))
		return diag_fail(diag, blocks->block[second].at,
				 "block %.80s is already defined at line %u",
				 blocks->names.name[second], blocks->block[first].at.line);
	if (!find_repeat(&blocks->nodes, &first, &second))
		return true;

	uint32_t a = block_of_node(blocks, first), b = block_of_node(blocks, second);

	if (a == b)
		return diag_fail(diag, blocks->block[b].at, "node %.80s is listed twice in %.80s",
				 blocks->nodes.name[second], blocks->names.name[b]);
	return diag_fail(diag, blocks->block[b].at,
			 "node %.80s is in two racks, %.80s (line %u) and %.80s; a node belongs to "
			 "one NVLink domain",
			 blocks->nodes.name[second], blocks->names.name[a],
			 blocks->block[a].at.line, blocks->names.name[b]);
}

static bool apply_lines(struct blocks *blocks, struct diag *diag)
{
	const struct conffile *source = blocks->source;
	const struct conf_pair *sizes = NULL;

	if (source->has_mark)
		return diag_fail(
			diag, (struct origin){source->has_mark, 1},
			"Slurm cannot read a byte-order mark; save this file as plain UTF-8");
	for (uint32_t i = 0; i < source->count; i++) {
		const struct conf_line *line = &source->lines[i];

		if (conf_key_is(&line->pairs[0], "BlockName")) {
			if (!add_block(blocks, line, diag))
				return false;
			continue;
		}
		for (sizes = line->pairs; sizes < line->pairs + line->count; sizes++) {
			if (!conf_key_is(sizes, "BlockSizes"))
				return diag_fail(
					diag, sizes->at,
					"unknown key '%.80s'; racks are described by "
					"BlockName and BlockSizes lines, as for topology/block",
					sizes->key);
		}
		sizes--;
	}
	if (!blocks->names.count)
		return diag_fail(
			diag, sizes ? sizes->at : (struct origin){source->paths.name[0], 1},
			"no racks: the file has %s%.80s%sno BlockName line; each rack needs "
			"one, such as BlockName=r001 Nodes=n[0001-0018]",
			sizes ? "BlockSizes=" : "", sizes ? sizes->value : "",
			sizes ? " but " : "");
	return set_levels(blocks, sizes, diag) && check_unique(blocks, diag);
}

struct blocks *blocks_read(const char *path, const char *cluster_name, struct diag *diag)
{
	struct blocks *blocks = alloc_array(1, sizeof(*blocks));

	blocks->source = conffile_read(path, cluster_name, diag);
	if (blocks->source && apply_lines(blocks, diag))
		return blocks;
	blocks_destroy(blocks);
	return NULL;
}

void blocks_destroy(struct blocks *blocks)
{
	if (!blocks)
		return;
	names_clear(&blocks->names);
	names_clear(&blocks->nodes);
	free(blocks->block);
	conffile_destroy(blocks->source);
	free(blocks);
}
