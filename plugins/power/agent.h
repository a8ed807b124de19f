/*
 * The thread in slurmd that sets the GPUs' power caps, and reports the node's power to srackd once
 * a second.
 */
#ifndef NVL72_POWER_AGENT_H
#define NVL72_POWER_AGENT_H

void agent_start(void);

/* Gives the site's limit back to the GPUs that have no job. */
void agent_stop(void);

#endif
