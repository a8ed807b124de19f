/*
 * What srackd asks slurmctld to do. Each request is queued. A failure is logged, and whatever
 * caused the request makes it again.
 */
#ifndef NVL72_SRACKD_SLURMCTLD_REQUESTS_H
#define NVL72_SRACKD_SLURMCTLD_REQUESTS_H

#include "tools/srackd/model/job.h"

typedef void node_update_done(struct node *node, bool ok);

/*
 * Sets NODE_STATE_DRAIN, NODE_STATE_DOWN or NODE_RESUME, and then calls `done`. A node has one such
 * request at a time: see node->update.
 */
void request_node_state(struct node *node, uint32_t state, const char *reason,
			node_update_done *done);

/* Requeues this run of the job, and with `hold` keeps it from starting. `cause` is an END_ word. */
void request_requeue(struct job *job, const char *cause, bool hold);

/* Puts a line in the job's output. */
void request_job_notice(uint32_t job_id, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
