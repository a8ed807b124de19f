/* Following slurmctld's nodes, jobs and racks: about once a second, and less if that is slow. */
#ifndef SRACKD_POLL_H
#define SRACKD_POLL_H

void poll_tick(void);

/* Something waits for news. */
void poll_soon(void);

/* Something needs the racks' spares as they are now. */
void poll_racks_soon(void);

#endif
