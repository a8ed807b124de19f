/*
 * Slurm's topology.conf, as written. Slurm reads it too, but only after the nodes are ranked, and
 * stops without naming a line; so everything that it would refuse is refused here first.
 */
#ifndef NVL72_BLOCKS_H
#define NVL72_BLOCKS_H

#include "common/conffile.h"

#define BLOCKS_MAX_LEVELS 16

struct block {
	uint32_t first_node; /* in blocks.nodes */
	uint32_t node_count;
	struct origin at;
};

struct blocks {
	struct conffile *source;
	struct names names; /* one a block */
	struct block *block;
	struct names nodes; /* block after block; none is there twice */
	uint32_t base_size; /* the first of BlockSizes; 0 without that line */
	struct origin sizes_at;
	uint32_t level_blocks[BLOCKS_MAX_LEVELS]; /* blocks in a group of each level, ascending */
	uint32_t level_count;
};

/* Returns NULL on an error. */
struct blocks *blocks_read(const char *path, const char *cluster_name, struct diag *diag);
void blocks_destroy(struct blocks *blocks);

#endif
