/* Answering Slurm's one question: which of these nodes does the job get? */
#ifndef NVL72_TOPOLOGY_EVAL_H
#define NVL72_TOPOLOGY_EVAL_H

#include "plugins/ctld/slurmctld.h"

int eval_choose_nodes(topology_eval_t *eval);

#endif
