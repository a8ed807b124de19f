#include "tools/srackd/health/exits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/checkpoint/ledger.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/jobs/checkpoints.h"
#include "tools/srackd/slurmctld/poll.h"
#include "tools/srackd/slurmctld/requests.h"

/* The step itself gives up after 8 s. */
#define LONGEST_MS 7000

/* For an Xid to get from the driver to the node's agent. */
#define EVIDENCE_MS 300

/* A node that is silent this long after its job failed is probed without waiting for DeadAfter. */
#define SUSPECT_MS 2500

/* A restart has launched its first step well within this time. */
#define LAUNCH_MS 60000

struct held_exit {
	LIST_ENTRY(held_exit) entry;
	struct node *node;
	uint32_t job_id;
	uint32_t run;
	bool succeeded;
	int64_t since_ms;
};

static LIST_HEAD(, held_exit) exits = LIST_HEAD_INITIALIZER(exits);

/* A heartbeat comes behind every Xid that the node had to report by then. */
static bool awaits_evidence(const struct held_exit *held, struct node *node)
{
	bool owes_heartbeat = !held->succeeded && node->connection &&
			      node->alive_ms < held->since_ms &&
			      node->heard_ms < held->since_ms + EVIDENCE_MS && !node_is_down(node);

	node->suspected |= owes_heartbeat && ms_since(held->since_ms) >= SUSPECT_MS;
	return owes_heartbeat || node->xids.unjudged || take_out_is_due(node);
}

/* Slurm takes minutes to miss a slurmd, and until then a failover may pick its node as the spare.
 */
static void blame_absent_nodes(const struct job *job)
{
	for (uint32_t n = 0; job->run && n < job->node_count; n++) {
		struct node *node = job->nodes[n];

		if (!node->connection && node->hung_up_ms && node->hung_up_ms < job->added_ms &&
		    ms_since(job->added_ms) < LAUNCH_MS &&
		    node_applied_verdict(node) < VERDICT_FAULT && node->observed != VERDICT_DEAD)
			take_out_node(node, VERDICT_DEAD,
				      "slurmd is away, and a restarted job could not launch",
				      now_wall_ms());
	}
}

/* It saved because we asked, and stopped because that is its way; it has not finished. */
static bool stopped_for_us(const struct job *job)
{
	enum checkpoint_reason why = job->request.why ? job->request.why : job->saved_on_request;

	return why == WHY_SWAP || (why == WHY_PREEMPTION && job->borrows) ||
	       (why == WHY_MANUAL && job->options.after_saving == AFTER_SAVING_EXITS);
}

static bool must_wait(const struct held_exit *held)
{
	struct job *job = job_find(held->job_id);
	bool fresh = world.polled_ms >= held->since_ms, waits = false;

	if (!job || job->run != held->run)
		return !held->succeeded && !fresh;
	if (!job->requeueable || job->moving)
		return job->moving && !job->requeued;
	if (!held->succeeded)
		blame_absent_nodes(job);

	const struct node *worst = job_worst_node(job);

	if (worst && node_applied_verdict(worst) >= VERDICT_FAULT)
		return true;
	for (uint32_t n = 0; n < job->node_count; n++)
		waits |= awaits_evidence(held, job->nodes[n]);
	if (waits)
		return true;

	/* An Xid that only asked for a swap may still have ended the program. */
	bool hurt = !held->succeeded && worst && worst->reason && strstr(worst->reason, "Xid");

	if (!hurt && !job->swap_ready && !(held->succeeded && stopped_for_us(job)))
		return false;
	if (held->succeeded)
		checkpoints_note_success(job);
	job->end_cause = worst ? END_SWAP : END_REQUEUE;
	request_requeue(job, false);
	return true;
}

static void settle(struct held_exit *held)
{
	if (must_wait(held) && ms_since(held->since_ms) < LONGEST_MS)
		return;
	node_send(held->node, job_message("release", held->job_id, held->run));
	LIST_REMOVE(held, entry);
	free(held);
}

void exits_add(struct node *node, json_object *message)
{
	struct held_exit *held = alloc_array(1, sizeof(*held));
	bool ok = true;

	*held = (struct held_exit){
		.node = node,
		.job_id = json_read_u32(message, "job_id", &ok),
		.run = json_read_u32(message, "run", &ok),
		.succeeded = json_read_bool(message, "succeeded", &ok),
		.since_ms = now_ms(),
	};
	LIST_INSERT_HEAD(&exits, held, entry);
	/* Most failing scripts were killed by Slurm, and a poll shows that their jobs have ended.
	 */
	if (!held->succeeded) {
		poll_soon();
		poll_tick();
	}
	settle(held);
}

void exits_tick(void)
{
	for (struct held_exit *held = LIST_FIRST(&exits), *next; held; held = next) {
		next = LIST_NEXT(held, entry);
		settle(held);
	}
}
