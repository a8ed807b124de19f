/*
 * srackd's side of PauseCutOff. It tells each node DeadAfter and the nodes of its rack, so that the
 * node can find out by itself that it is cut off.
 */
#ifndef NVL72_SRACKD_HEALTH_CUT_OFF_H
#define NVL72_SRACKD_HEALTH_CUT_OFF_H

#include "tools/srackd/model/node.h"

void cut_off_tick(void);

/* nvl72.conf has been read again. */
void cut_off_configure(void);

/* The node has connected. */
void cut_off_greet(struct node *node);

/*
 * The node is back with paused steps, and waits to ask slurmctld whether they may go on. It gets an
 * answer unless a verdict is on its way there; it then asks again.
 */
void cut_off_take_paused(const struct node *node);

void cut_off_clear(void);

#endif
