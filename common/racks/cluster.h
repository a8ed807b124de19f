/* The rack model: which nodes form which rack, and what each rack may be used for. */
#ifndef NVL72_RACKS_CLUSTER_H
#define NVL72_RACKS_CLUSTER_H

#include "common/config/blocks.h"
#include "common/config/config.h"

/* Nodes are numbered rack after rack, and within a rack in rank order. */
struct rack {
	char *name;
	const struct platform *platform;
	uint32_t first_node;
	uint32_t node_count;
	uint32_t slice_nodes; /* the most in ordinary use; at most node_count */
	uint32_t fabric;
	uint32_t pool;
	uint32_t block; /* position in the topology file, which decides its BlockSizes groups */
};

/* The racks of one fabric and platform; they share a reserve. */
struct pool {
	uint32_t fabric;
	const struct platform *platform;
	uint32_t rack_count;
	uint32_t reserve_racks;
};

struct cluster {
	struct rack *racks;
	uint32_t rack_count;
	struct names nodes;   /* only those in racks */
	struct names fabrics; /* racks that no FabricName lists are in one named "" */
	struct pool *pools;
	uint32_t pool_count;
	uint32_t level_blocks[BLOCKS_MAX_LEVELS];
	uint32_t level_count;
};

/*
 * Tells a node's rank, or -1 for a name that Slurm does not know. Without `rank`, every node is
 * known and ranks follow the topology file.
 */
struct node_directory {
	int32_t (*rank)(const void *context, const char *name);
	const void *context;
};

/* Returns NULL if the two files do not describe usable racks. */
struct cluster *cluster_create(const struct blocks *blocks, const struct config *config,
			       struct node_directory directory, struct diag *diag);
void cluster_destroy(struct cluster *cluster);

/* Appends a rack of these nodes. The caller sets its name, platform, slice_nodes and block. */
void cluster_add_rack(struct cluster *cluster, struct rack rack, const char *fabric,
		      const struct names *nodes);

#endif
