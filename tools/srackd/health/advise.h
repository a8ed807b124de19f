/* Telling slurmctld which nodes to choose last, and which not to use as spares. */
#ifndef NVL72_SRACKD_HEALTH_ADVISE_H
#define NVL72_SRACKD_HEALTH_ADVISE_H

void advise_open(const char *folder);
void advise_tick(void);

#endif
