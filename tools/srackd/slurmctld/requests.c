#include "tools/srackd/slurmctld/requests.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/slurmctld/poll.h"

struct order {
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
	struct order *order = data;
	update_node_msg_t update;

	slurm_init_update_node_msg(&update);
	update.node_names = order->node->name;
	update.node_state = order->state;
	update.reason = order->state == NODE_RESUME ? NULL : order->text;
	order->error = slurm_update_node(&update) == SLURM_SUCCESS ? 0 : errno;
}

/* The node's record is brought up to date at once; the next poll will only confirm it. */
static void node_updated(void *data)
{
	struct order *order = data;
	struct node *node = order->node;

	if (order->error) {
		log_sparingly("cannot update node %s: %s", node->name,
			      slurm_strerror(order->error));
	} else if (order->state == NODE_RESUME) {
		node->state = NODE_STATE_IDLE;
	} else {
		node->state = order->state == NODE_STATE_DOWN ? NODE_STATE_DOWN
							      : node->state | order->state;
		node->reason_time = time(NULL);
		free(node->reason);
		node->reason = alloc_string(order->text);
	}
	order->node_done(node, !order->error);
	poll_soon();
	free(order);
}

void request_node_state(struct node *node, uint32_t state, const char *reason,
			void (*done)(struct node *node, bool ok))
{
	struct order *order = alloc_array(1, sizeof(*order));

	*order = (struct order){.node = node, .node_done = done, .state = state};
	snprintf(order->text, sizeof(order->text), "%s", reason ? reason : "");
	workers_queue(update_node, node_updated, order);
}

/* The job may have requeued itself, and be running again already. */
static void requeue_job(void *data)
{
	struct order *order = data;
	job_info_msg_t *jobs = NULL;
	bool same_run = false;

	order->error = slurm_load_job(&jobs, release_job(order->job_id), SHOW_ALL) == SLURM_SUCCESS
			       ? 0
			       : errno;
	for (uint32_t i = 0; !order->error && i < jobs->record_count; i++)
		same_run |= jobs->job_array[i].job_id == order->job_id &&
			    jobs->job_array[i].restart_cnt == order->run;
	slurm_free_job_info_msg(jobs);
	if (same_run &&
	    slurm_requeue(release_job(order->job_id),
			  JOB_RUNNING | (order->hold ? JOB_REQUEUE_HOLD : 0)) != SLURM_SUCCESS)
		order->error = errno;
}

static void job_requeued(void *data)
{
	struct order *order = data;
	struct job *job = job_find(order->job_id);

	if (order->error)
		log_sparingly("cannot requeue job %u: %s", order->job_id,
			      slurm_strerror(order->error));
	if (job && job->run == order->run)
		job->moving = job->requeued = !order->error;
	poll_soon();
	free(order);
}

void request_requeue(struct job *job, bool hold)
{
	struct order *order = alloc_array(1, sizeof(*order));

	*order = (struct order){.job_id = job->id, .run = job->run, .hold = hold};
	job->moving = true;
	workers_queue(requeue_job, job_requeued, order);
}

static void notify_job(void *data)
{
	struct order *order = data;

	slurm_notify_job(release_job(order->job_id), order->text);
}

void request_job_notice(uint32_t job_id, const char *format, ...)
{
	struct order *order = alloc_array(1, sizeof(*order));
	int used = snprintf(order->text, sizeof(order->text), REASON_PREFIX);
	va_list args;

	va_start(args, format);
	vsnprintf(order->text + used, sizeof(order->text) - (size_t)used, format, args);
	va_end(args);
	order->job_id = job_id;
	workers_queue(notify_job, free, order);
}
