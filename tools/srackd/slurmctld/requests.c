#include "tools/srackd/slurmctld/requests.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/slurmctld/poll.h"

struct request {
	struct node *node;
	void (*node_done)(struct node *node, bool ok);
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
	update_node_msg_t update;

	slurm_init_update_node_msg(&update);
	update.node_names = request->node->name;
	update.node_state = request->state;
	update.reason = request->state == NODE_RESUME ? NULL : request->text;
	request->error = slurm_update_node(&update) == SLURM_SUCCESS ? 0 : errno;
}

/* The node's record is brought up to date at once; the next poll will only confirm it. */
static void node_updated(void *data)
{
	struct request *request = data;
	struct node *node = request->node;

	if (request->error) {
		log_sparingly("cannot update node %s: %s", node->name,
			      slurm_strerror(request->error));
	} else if (request->state == NODE_RESUME) {
		node->state = NODE_STATE_IDLE;
	} else {
		node->state = request->state == NODE_STATE_DOWN ? NODE_STATE_DOWN
								: node->state | request->state;
		node->reason_time = now_wall_ms() / 1000;
		free(node->reason);
		node->reason = alloc_string(request->text);
	}
	request->node_done(node, !request->error);
	poll_soon();
	free(request);
}

void request_node_state(struct node *node, uint32_t state, const char *reason,
			void (*done)(struct node *node, bool ok))
{
	struct request *request = alloc_array(1, sizeof(*request));

	*request = (struct request){.node = node, .node_done = done, .state = state};
	snprintf(request->text, sizeof(request->text), "%s", reason ? reason : "");
	workers_queue(update_node, node_updated, request);
}

/* The job may have requeued itself, and be running again already. */
static void requeue_job(void *data)
{
	struct request *request = data;
	job_info_msg_t *jobs = NULL;
	bool same_run = false;

	request->error =
		slurm_load_job(&jobs, release_job(request->job_id), SHOW_ALL) == SLURM_SUCCESS
			? 0
			: errno;
	for (uint32_t i = 0; !request->error && i < jobs->record_count; i++)
		same_run |= jobs->job_array[i].job_id == request->job_id &&
			    jobs->job_array[i].restart_cnt == request->run;
	slurm_free_job_info_msg(jobs);
	if (same_run &&
	    slurm_requeue(release_job(request->job_id),
			  JOB_RUNNING | (request->hold ? JOB_REQUEUE_HOLD : 0)) != SLURM_SUCCESS)
		request->error = errno;
}

static void job_requeued(void *data)
{
	struct request *request = data;
	struct job *job = job_find(request->job_id);

	if (request->error)
		log_sparingly("cannot requeue job %u: %s", request->job_id,
			      slurm_strerror(request->error));
	if (job && job->run == request->run)
		job->moving = job->requeued = !request->error;
	poll_soon();
	free(request);
}

void request_requeue(struct job *job, bool hold)
{
	struct request *request = alloc_array(1, sizeof(*request));

	*request = (struct request){.job_id = job->id, .run = job->run, .hold = hold};
	job->moving = true;
	workers_queue(requeue_job, job_requeued, request);
}

static void notify_job(void *data)
{
	struct request *request = data;

	slurm_notify_job(release_job(request->job_id), request->text);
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
