/* What has gone wrong on a job's nodes during its present run. */
#ifndef NVL72_SRACKD_JOBS_TROUBLE_H
#define NVL72_SRACKD_JOBS_TROUBLE_H

#include "tools/srackd/model/job.h"

struct trouble {
	struct node *node; /* NULL: none is known */
	struct cause cause;
	char evidence[REASON_SIZE];
};

/* Whether the job has that GPU of the node. It is taken to if either is not known. */
bool trouble_job_has_gpu(const struct job *job, const struct node *node, int32_t gpu);

/* The latest Xid since then that has ended only the program on one of the job's GPUs; or NULL. */
const struct xid_hit *trouble_find_hit(const struct job *job, const struct node *node,
				       int64_t since_ms);

/* Whether the node has had an error that can have ended the job's program by then. */
bool trouble_has_hit(const struct job *job, const struct node *node, int64_t ended_ms);

/* The worst: a node that has failed, then one that has hit the job, then one that is out. */
struct trouble trouble_of_fault(const struct job *job);
struct trouble trouble_of_swap(const struct job *job);

#endif
