/* The kinds of rack that Platform= can name: their nodes, GPUs and power. */
#ifndef NVL72_CONFIG_PLATFORM_H
#define NVL72_CONFIG_PLATFORM_H

#include <stdint.h>

/* The largest NVLink domain of any platform. */
#define RACK_MAX_NODES 36

#define PLATFORM_NAMES "gb200, gb300, catalina and vera-rubin"

struct platform {
	const char *name;
	uint32_t nodes; /* in one NVLink domain */
	uint32_t gpus_per_node;
	uint32_t slice_nodes; /* the nodes that carry 64 GPUs */

	/* Estimates, for what a node does not report: */
	double gpu_w;	   /* a GPU's highest limit */
	double cpus_w;	   /* its CPUs and their memory, busy */
	double overhead_w; /* the rest: NICs, fans, losses, and its part of the switches */
};

const struct platform *platform_default(void);

/* By name, in any letter case; NULL if there is none. */
const struct platform *platform_find(const char *name);

#endif
