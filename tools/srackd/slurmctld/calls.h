/*
 * Every call that srackd makes to Slurm's daemons. They block, so they run on the worker threads,
 * and they touch none of srackd's state. The unit tests link a Slurm of their own in their place.
 */
#ifndef NVL72_SRACKD_SLURMCTLD_CALLS_H
#define NVL72_SRACKD_SLURMCTLD_CALLS_H

#include "common/link/live_racks.h"
#include "common/slurm/libslurm.h"
#include "tools/srackd/model/partitions.h"
#include "tools/srackd/model/priorities.h"

/* One look at the cluster. */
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

void calls_look(struct look *look);

/* Frees the nodes and the jobs. */
void calls_end_look(struct look *look);

/* These two return 0, or Slurm's error number. The reason is NULL for NODE_RESUME. */
int calls_set_node_state(char *name, uint32_t state, char *reason);

/* It does nothing if the job is in another run by now. */
int calls_requeue(uint32_t job_id, uint32_t run, bool hold);

void calls_notify_job(uint32_t job_id, char *text);

/* Whether the node's slurmd answers within the time, or its host says that none listens. */
bool calls_probe_node(char *name, const char *address, uint16_t port, int timeout_ms);

#endif
