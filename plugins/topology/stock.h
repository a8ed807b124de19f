/*
 * Loads and calls Slurm's own topology plugins. The one that ours stands in for does all that is
 * not placement. The flat one counts out CPUs and GPUs on the nodes that the planner chose.
 */
#ifndef NVL72_TOPOLOGY_STOCK_H
#define NVL72_TOPOLOGY_STOCK_H

#include "plugins/ctld/slurmctld.h"

/* That plugin's function or variable of the same name and type as ours. */
#define STOCK(name) STOCK_NAMED(name)
#define STOCK_NAMED(name) (*(__typeof__(&(name)))stock_symbol(#name))

/*
 * Loads Slurm's plugin of that kind: "block", "tree" or "flat". Slurm starts our plugin once for
 * each topology that uses it, so loads and unloads are counted.
 */
bool stock_load(const char *kind);
void stock_unload(void);

bool stock_is_block(void);
void *stock_symbol(const char *name);

/* Let Slurm's plugin, or its flat one, choose the nodes. Only slurmctld loads the flat one. */
int stock_eval_nodes(topology_eval_t *eval);
int stock_flat_eval_nodes(topology_eval_t *eval);

#endif
