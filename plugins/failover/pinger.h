/*
 * Pings the held nodes that a job did not run on, and tells Slurm which of them respond. Slurm
 * would take minutes to notice a dead spare, and a launch there can fail the job.
 */
#ifndef NVL72_FAILOVER_PINGER_H
#define NVL72_FAILOVER_PINGER_H

#include "plugins/failover/caller.h"

struct pinger {
	struct caller *round;
	bitstr_t *checked; /* the nodes whose last ping has ended */
	bitstr_t *awaited; /* those of this round whose ping has not */
	int64_t began_ms;
	time_t began;
};

/* Call it at every tick. Returns whether one of these nodes has yet to be checked. */
bool pinger_advance(struct pinger *pinger, bitstr_t *held, bitstr_t *previous);

void pinger_clear(struct pinger *pinger);

#endif
