/*
 * Watches the node's health from inside slurmd, and reports it to srackd. It never keeps slurmd
 * from starting.
 */
#ifndef NVL72_SPANK_SLURMD_AGENT_H
#define NVL72_SPANK_SLURMD_AGENT_H

void agent_start(int argc, char **argv);
void agent_stop(void);

#endif
