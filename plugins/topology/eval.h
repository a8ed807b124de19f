/* Chooses a job's nodes, from those that Slurm offers to the topology plugin. */
#ifndef NVL72_TOPOLOGY_EVAL_H
#define NVL72_TOPOLOGY_EVAL_H

#include "plugins/ctld/slurmctld.h"

/* Leaves the job's nodes in eval->node_map. Returns SLURM_SUCCESS, or Slurm's error for no fit. */
int eval_choose_nodes(topology_eval_t *eval);

#endif
