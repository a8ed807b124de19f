/* Following slurmctld's nodes, jobs and racks: about once a second, and less if that is slow. */
#ifndef NVL72_SRACKD_SLURMCTLD_POLL_H
#define NVL72_SRACKD_SLURMCTLD_POLL_H

#include "common/racks/cluster.h"
#include "common/slurm/libslurm.h"

/*
 * Who takes in each answer. The jobs are all but those that just wait; of these, only the ones that
 * the journal knows. So an unfinished job of the journal's that is missing is gone from slurmctld.
 */
struct poll_listener {
	void (*racks)(const struct cluster *cluster);
	void (*jobs)(const job_info_msg_t *jobs);
};

void poll_start(struct poll_listener listener);
void poll_tick(void);

/* Something waits for news. */
void poll_soon(void);

/* Something needs the racks' spares as they are now. */
void poll_racks_soon(void);

#endif
