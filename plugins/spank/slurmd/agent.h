/* In slurmd: watches the node's health, and keeps srackd informed. It never fails slurmd's start.
 */
#ifndef NVL72_SPANK_SLURMD_AGENT_H
#define NVL72_SPANK_SLURMD_AGENT_H

void agent_start(int argc, char **argv);
void agent_stop(void);

#endif
