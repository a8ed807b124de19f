/* Getting jobs off the nodes that are out: at once after a fault, else after a checkpoint. */
#ifndef SRACKD_MOVES_H
#define SRACKD_MOVES_H

#include "tools/srackd/world.h"

void moves_tick(void);

/* Before a node is set down, which has Slurm requeue its jobs. */
void moves_hold_hopeless_jobs(const struct node *node);

#endif
