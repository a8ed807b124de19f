/*
 * The site's own topology plugins. The one that ours stands in for does all that is not placement;
 * the flat one counts out CPUs and GPUs on the nodes that the planner chose.
 */
#ifndef NVL72_TOPOLOGY_STOCK_H
#define NVL72_TOPOLOGY_STOCK_H

#include "plugins/ctld/slurmctld.h"

/* That plugin's function or variable of the same name and type as ours. */
#define STOCK(name) STOCK_NAMED(name)
#define STOCK_NAMED(name) (*(__typeof__(&(name)))stock_symbol(#name))

/* "block", "tree" or "flat". Slurm starts a plugin once for each topology that uses it. */
bool stock_load(const char *kind);
void stock_unload(void);

bool stock_is_block(void);
void *stock_symbol(const char *name);

/* The second is for slurmctld only. */
int stock_eval_nodes(topology_eval_t *eval);
int stock_flat_eval_nodes(topology_eval_t *eval);

#endif
