/* Getting jobs off the nodes that are out: at once after a fault, else after a checkpoint. */
#ifndef NVL72_SRACKD_JOBS_EVACUATE_H
#define NVL72_SRACKD_JOBS_EVACUATE_H

#include "tools/srackd/model/node.h"

void evacuate_tick(void);

/*
 * Holds the node's jobs that have reached MaxFailovers. Call it before the node is set down, which
 * has Slurm requeue them.
 */
void evacuate_hold_hopeless_jobs(const struct node *node);

#endif
