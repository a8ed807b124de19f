/*
 * A batch script that ends is kept open until it is clear whether hardware ended it. Once Slurm
 * has seen the exit, the job is FAILED and its dependents have fired.
 */
#ifndef SRACKD_EXITS_H
#define SRACKD_EXITS_H

#include "tools/srackd/world.h"

void exits_add(struct node *node, json_object *message);
void exits_tick(void);

#endif
