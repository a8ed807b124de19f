/*
 * The site's own topology plugins. topology/block does all that is not placement; the flat one
 * counts out CPUs and GPUs on the nodes that the planner chose.
 */
#ifndef NVL72_STOCK_H
#define NVL72_STOCK_H

#include "plugins/slurmctld.h"

struct block_plugin {
	int (*build_config)(void);
	int (*eval_nodes)(topology_eval_t *eval);
	int (*whole_topo)(bitstr_t *nodes);
	bitstr_t *(*get_bitmap)(char *name);
	int (*get_node_addr)(char *node_name, char **address, char **pattern);
	int (*split_hostlist)(hostlist_t *hosts, hostlist_t ***branches, int *count,
			      uint16_t width);
	int (*free)(void *info);
	int (*get)(topology_data_t type, void *data);
	int (*pack)(void *info, buf_t *buffer, uint16_t protocol);
	int (*print)(void *info, char *nodes, char **out);
	int (*unpack)(void **info, buf_t *buffer, uint16_t protocol);
	uint32_t (*get_fragmentation)(bitstr_t *nodes);
};

struct flat_plugin {
	int (*eval_nodes)(topology_eval_t *eval);
};

extern struct block_plugin stock_block;
extern struct flat_plugin stock_flat; /* in slurmctld only */

bool stock_load(void);
void stock_unload(void);

#endif
