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

	/* The survey: */
	time_t surveyed_at; /* on slurmctld's clock; 0 if no job has changed */
	uint32_t *job_ids;  /* the jobs to load; the caller adds its own, and frees them */
	uint32_t job_id_count;
	int64_t surveyed_ms;

	/* The answer: */
	int64_t began_ms;
	int64_t waited_ms;	/* between the two steps */
	bool in_charge;		/* this host's controller is the one that answers */
	node_info_msg_t *nodes; /* NULL: no change */
	job_info_msg_t *jobs;
	struct live_racks racks;       /* the caller takes these over, if there are any */
	struct partitions *partitions; /* likewise these two, which come together */
	struct priorities *priorities;
	struct diag diag; /* with an error if the look failed */
};

/* The first step finds the jobs that are not just waiting. It takes longer the more do wait. */
void look_survey(struct look *look);

/* The second loads those jobs, and all else. After a failed survey it does nothing. */
void look_take(struct look *look);

static inline void look_add_job(struct look *look, uint32_t id)
{
	look->job_ids = alloc_grow(look->job_ids, look->job_id_count, sizeof(*look->job_ids));
	look->job_ids[look->job_id_count++] = id;
}

/* Frees the nodes and the jobs. */
void look_end(struct look *look);

#endif
