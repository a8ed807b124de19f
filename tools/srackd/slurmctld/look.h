/*
 * Asking slurmctld for its nodes, jobs and racks. Like the calls of calls.h, this blocks, touches
 * none of srackd's state, and is replaced in the unit tests.
 */
#ifndef NVL72_SRACKD_SLURMCTLD_LOOK_H
#define NVL72_SRACKD_SLURMCTLD_LOOK_H

#include "common/link/live_racks.h"
#include "common/slurm/libslurm.h"
#include "tools/srackd/model/partitions.h"
#include "tools/srackd/model/priorities.h"

struct look {
	/* The question: */
	time_t nodes_since, jobs_since; /* the time of the last answer; 0 for everything */
	bool wants_racks;

	/* The answer: */
	int64_t began_ms;
	bool in_charge;		/* this host's controller is the one that answers */
	node_info_msg_t *nodes; /* NULL: no change */
	job_info_msg_t *jobs;
	struct live_racks racks;       /* the caller takes these over, if there are any */
	struct partitions *partitions; /* likewise these two, which come together */
	struct priorities *priorities;
	struct diag diag; /* with an error if the look failed */
};

void look_take(struct look *look);

/* Frees the nodes and the jobs. */
void look_end(struct look *look);

#endif
