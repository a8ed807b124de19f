#include "common/racks/rank_order.h"

#include <stdlib.h>

#include "common/base/number.h"

/* Slurm's comparison of node names. */
int strnatcmp(const char *a, const char *b);

static int by_name(const void *left, const void *right, void *names)
{
	return strnatcmp(((char **)names)[*(const uint32_t *)left],
			 ((char **)names)[*(const uint32_t *)right]);
}

/* Places have 16 bits, so that of the block's first node goes above the node's own. */
static void gather(const struct name_index *index, char *const *names, uint32_t count,
		   uint32_t *keys)
{
	uint32_t first = UINT16_MAX;

	for (uint32_t i = 0; i < count; i++) {
		int32_t n = name_index_find(index, names[i]);

		if (n >= 0)
			first = min_u32(first, keys[n] & UINT16_MAX);
	}
	for (uint32_t i = 0; i < count; i++) {
		int32_t n = name_index_find(index, names[i]);

		if (n >= 0)
			keys[n] = first << 16 | (keys[n] & UINT16_MAX);
	}
}

uint32_t *rank_order_keys(const struct names *nodes, const struct blocks *blocks)
{
	uint32_t *sorted = alloc_array(nodes->count, sizeof(*sorted));
	uint32_t *keys = alloc_array(nodes->count, sizeof(*keys));
	struct name_index *index = name_index_create(nodes);

	for (uint32_t n = 0; n < nodes->count; n++)
		sorted[n] = n;
	qsort_r(sorted, nodes->count, sizeof(*sorted), by_name, nodes->name);
	for (uint32_t place = 0; place < nodes->count; place++)
		keys[sorted[place]] = place << 16 | place;
	/* Backwards, so that the first topology has the last word. */
	for (uint32_t left = blocks ? blocks->names.count : 0; left > 0; left--) {
		const struct block *block = &blocks->block[left - 1];

		if (block->node_count)
			gather(index, blocks->nodes.name + block->first_node, block->node_count,
			       keys);
	}
	name_index_destroy(index);
	free(sorted);
	return keys;
}
