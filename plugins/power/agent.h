/*
 * The thread in slurmd that keeps the GPUs at their caps, and reports the node's power once a
 * second.
 */
#ifndef NVL72_POWER_AGENT_H
#define NVL72_POWER_AGENT_H

void agent_start(void);

/* Gives the GPUs the site's limits back. */
void agent_stop(void);

#endif
