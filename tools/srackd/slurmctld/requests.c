#include "tools/srackd/slurmctld/requests.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/slurmctld/calls.h"
#include "tools/srackd/slurmctld/poll.h"

struct request {
	struct node *node;
	node_update_done *node_done;
	uint32_t state;
	uint32_t job_id;
	uint32_t run;
	bool hold;
	char text[512];
	int error;
};

static void update_node(void *data)
{
	struct request *request = data;
	char *reason = request->state == NODE_RESUME ? NULL : request->text;

	request->error = calls_set_node_state(request->node->name, request->state, reason);
}

/* The node's record is brought up to date at once; the next poll will only confirm it. */
static void node_updated(void *data)
{
	struct request *request = data;
	struct node *node = request->node;

	node->update = (struct node_update){0};
	if (request->error)
		log_sparingly("cannot update node %s: %s", node->name,
			      slurm_strerror(request->error));
	else
		node_take_update(node, request->state, request->text);
	request->node_done(node, !request->error);
	poll_soon();
	free(request);
}

void request_node_state(struct node *node, uint32_t state, const char *reason,
			node_update_done *done)
{
	struct request *request = alloc_array(1, sizeof(*request));

	*request = (struct request){.node = node, .node_done = done, .state = state};
	snprintf(request->text, sizeof(request->text), "%s", reason ? reason : "");
	node->update = (struct node_update){.under_way = true, .resumes = state == NODE_RESUME};
	workers_queue(update_node, node_updated, request);
}

static void requeue_job(void *data)
{
	struct request *request = data;

	request->error = calls_requeue(request->job_id, request->run, request->hold);
}

static void job_requeued(void *data)
{
	struct request *request = data;
	struct job *job = job_find_run(request->job_id, request->run);

	if (request->error)
		log_sparingly("cannot requeue job %u: %s", request->job_id,
			      slurm_strerror(request->error));
	if (job)
		job->requeue.asked = job->requeue.accepted = !request->error;
	poll_soon();
	free(request);
}

void request_requeue(struct job *job, const char *cause, bool hold)
{
	struct request *request = alloc_array(1, sizeof(*request));

	*request = (struct request){.job_id = job->id, .run = job->run, .hold = hold};
	job->requeue.asked = true;
	job->requeue.cause = cause;
	workers_queue(requeue_job, job_requeued, request);
}

static void notify_job(void *data)
{
	struct request *request = data;

	calls_notify_job(request->job_id, request->text);
}

void request_job_notice(uint32_t job_id, const char *format, ...)
{
	struct request *request = alloc_array(1, sizeof(*request));
	int used = snprintf(request->text, sizeof(request->text), REASON_PREFIX);
	va_list args;

	va_start(args, format);
	vsnprintf(request->text + used, sizeof(request->text) - (size_t)used, format, args);
	va_end(args);
	request->job_id = job_id;
	workers_queue(notify_job, free, request);
}
