/* The power tree: the PowerName devices of nvl72.conf, with the racks and nodes that each feeds. */
#ifndef NVL72_POWER_TREE_H
#define NVL72_POWER_TREE_H

#include "common/racks/cluster.h"

struct power_device {
	const char *name;
	const struct power_rule *rule; /* NULL for a rack */
	int32_t parent;		       /* -1: none */
	uint32_t depth;
	double limit_w; /* 0: none */
};

/* How a node is fed. */
struct power_feed {
	uint32_t device;
	const struct platform *platform;
	double overhead_w; /* the site's NodeOverhead; negative without one */
};

/* Each device is followed by all that it feeds. The last has no name, and takes all other nodes. */
struct power_tree {
	struct power_device *devices;
	uint32_t count;
	struct names nodes;
	struct power_feed *feeds; /* one for each of `nodes` */
	struct power_feed elsewhere;
};

/* It borrows from both arguments. Returns NULL on an error. */
struct power_tree *power_tree_create(const struct cluster *cluster, const struct config *config,
				     struct diag *diag);
void power_tree_destroy(struct power_tree *tree);

/* The first device of that name, or -1. */
int32_t power_tree_find(const struct power_tree *tree, const char *name);

/* What a node draws beside its GPUs. `sensed_w` is what its CPUs' sensors say, or negative. */
double power_feed_rest_w(const struct power_feed *feed, double sensed_w);

#endif
