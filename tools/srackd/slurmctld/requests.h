/* What srackd has slurmctld do. Each is queued; a failure is logged, and its cause tries again. */
#ifndef NVL72_SRACKD_SLURMCTLD_REQUESTS_H
#define NVL72_SRACKD_SLURMCTLD_REQUESTS_H

#include "tools/srackd/model/world.h"

/* Sets NODE_STATE_DRAIN, NODE_STATE_DOWN or NODE_RESUME, and then calls `done`. */
void request_node_state(struct node *node, uint32_t state, const char *reason,
			void (*done)(struct node *node, bool ok));

/* Only if that run of the job still runs. */
void request_requeue(struct job *job, bool hold);

/* A line in the job's output. */
void request_job_notice(uint32_t job_id, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
