/*
 * A batch script that ends is kept open until it is clear whether hardware ended it. Once Slurm
 * has seen the exit, the job is FAILED and its dependents have fired.
 */
#ifndef NVL72_SRACKD_HEALTH_EXITS_H
#define NVL72_SRACKD_HEALTH_EXITS_H

#include "tools/srackd/model/node.h"

void exits_add(struct node *node, json_object *message);
void exits_tick(void);
void exits_clear(void);

#endif
