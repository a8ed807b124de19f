/*
 * The jobs that have ended badly of late, for as long as a fault could still be found to be the
 * cause.
 */
#ifndef NVL72_SRACKD_JOBS_ENDED_H
#define NVL72_SRACKD_JOBS_ENDED_H

#include "tools/srackd/model/job.h"

struct ended_job {
	uint32_t id;
	uint32_t run;
	uint32_t user;
	uint32_t last_component;
	int64_t ended_ms;
	bool is_dated; /* false if Slurm's time of its end lies ahead; `ended_ms` is then a guess */
	struct node **nodes; /* of all its components */
	uint32_t node_count;

	/* Its requeue. Written by health/late_faults.c. */
	bool asked;
	struct backoff backoff;
};

/* For each finished job of a poll. `job` is its run, if srackd still had that as running. */
void ended_take(const job_info_t *info, const struct job *job);

/* The job runs again, or waits to. */
void ended_forget(uint32_t id);

/* Drops those that have become too old. */
void ended_prune(void);
void ended_clear(void);

uint32_t ended_count(void);
struct ended_job *ended_at(uint32_t index);
struct ended_job *ended_find(uint32_t id);

#endif
