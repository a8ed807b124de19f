/*
 * Keeping a batch script's step open after the script has ended, until it is clear whether hardware
 * ended it. common/health/exit.h decides.
 */
#ifndef NVL72_SRACKD_HEALTH_EXITS_H
#define NVL72_SRACKD_HEALTH_EXITS_H

#include "tools/srackd/model/node.h"

void exits_add(struct node *node, json_object *message);
void exits_tick(void);
void exits_clear(void);

#endif
