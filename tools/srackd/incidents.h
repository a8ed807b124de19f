/* Gathering a rack's Xids for a moment, so that one fault blames one node. */
#ifndef SRACKD_INCIDENTS_H
#define SRACKD_INCIDENTS_H

#include "tools/srackd/world.h"

void incidents_add(struct node *node, const struct xid *xid);
void incidents_tick(void);

#endif
