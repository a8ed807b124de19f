/* Getting jobs off the nodes that are out: at once after a fault, else after a checkpoint. */
#ifndef NVL72_SRACKD_JOBS_EVACUATE_H
#define NVL72_SRACKD_JOBS_EVACUATE_H

#include "tools/srackd/model/world.h"

void evacuate_tick(void);

/* Before a node is set down, which has Slurm requeue its jobs. */
void evacuate_hold_hopeless_jobs(const struct node *node);

#endif
