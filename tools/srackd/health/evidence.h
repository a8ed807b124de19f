/* What a job's nodes have to say about a run that has failed. */
#ifndef NVL72_SRACKD_HEALTH_EVIDENCE_H
#define NVL72_SRACKD_HEALTH_EVIDENCE_H

#include "common/health/run_end.h"
#include "tools/srackd/model/job.h"

struct inquiry {
	int64_t ended_ms;  /* when the script ended */
	int64_t answer_ms; /* a node's word counts from then on */
	int64_t pinged_ms;
	bool terminated; /* it, or a step, ended of SIGTERM */
	bool launch_failed;
};

/* Asks the nodes that have not answered yet, and blames those whose slurmd is gone. */
void evidence_seek(struct inquiry *inquiry, const struct job *job);

/* Fills in what the nodes say. */
void evidence_gather(const struct inquiry *inquiry, const struct job *job, struct run_end *end);

#endif
