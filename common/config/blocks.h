/*
 * The blocks of topology.conf or topology.yaml, with their nodes and the BlockSizes.
 *
 * Slurm reads the file too, but only after the nodes are ranked, and stops without naming a line.
 * So everything that it would refuse is refused here first.
 */
#ifndef NVL72_CONFIG_BLOCKS_H
#define NVL72_CONFIG_BLOCKS_H

#include "common/config/conffile.h"

#define BLOCKS_MAX_LEVELS 16

/* In the lines made from a topology.yaml, the key that starts each block topology. */
#define BLOCKS_TOPOLOGY_KEY "topology:"

struct block {
	uint32_t first_node; /* in blocks.nodes */
	uint32_t node_count;
	uint32_t listed_count; /* as the file has it */
	uint32_t topology;
	uint32_t position; /* decides its BlockSizes groups */
	struct origin at;
};

struct blocks {
	struct conffile *source;
	struct names topologies; /* the default first; "default" for a topology.conf */
	struct names names; /* one a block; TOPOLOGY:NAME if an earlier topology has the name */
	struct block *block;
	struct names nodes; /* block after block; none is there twice within a topology */
	bool sparse;	    /* blocks may be empty or short */
	bool unsettled;	    /* some nodes are still to join, or have moved */

	/* Of the first topology, and so of all: */
	uint32_t base_size;			  /* the first of BlockSizes; 0 without that line */
	uint32_t level_blocks[BLOCKS_MAX_LEVELS]; /* blocks in a group of each level, ascending */
	uint32_t level_count;
};

/* Takes over the file, which may be NULL. Returns NULL on an error. */
struct blocks *blocks_create(struct conffile *source, bool sparse, struct diag *diag);
void blocks_destroy(struct blocks *blocks);

/* The block of that name in that topology, or -1. `index` is that of blocks->names. */
int32_t blocks_find(const struct blocks *blocks, const struct name_index *index, uint32_t topology,
		    const char *name);

/* Replaces the nodes of all blocks: each of `nodes` goes to its `block_of`. */
void blocks_rearrange(struct blocks *blocks, char *const *nodes, const uint32_t *block_of,
		      uint32_t count);

#endif
