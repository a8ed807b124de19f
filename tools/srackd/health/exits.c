#include "tools/srackd/health/exits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/checkpoint/ledger.h"
#include "common/health/exit.h"
#include "tools/srackd/health/silence.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/jobs/checkpoints.h"
#include "tools/srackd/model/agent.h"
#include "tools/srackd/model/world.h"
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
static bool owes_heartbeat(const struct held_exit *held, const struct node *node)
{
	return !held->succeeded && node->agent.reports_health && !node_is_down(node) &&
	       node->silence.alive_ms < held->since_ms &&
	       node->agent.heard_ms < held->since_ms + EVIDENCE_MS;
}

static void suspect_silent_nodes(const struct held_exit *held, const struct job *job)
{
	if (ms_since(held->since_ms) < SUSPECT_MS || job_worst_verdict(job) >= VERDICT_FAULT)
		return;
	for (uint32_t n = 0; n < job->slurm.node_count; n++) {
		if (owes_heartbeat(held, job->slurm.nodes[n]))
			silence_suspect(job->slurm.nodes[n]);
	}
}

/* Slurm takes minutes to miss a slurmd, and until then a failover may pick its node as the spare.
 */
static void blame_absent_nodes(const struct job *job)
{
	for (uint32_t n = 0; job->run && n < job->slurm.node_count; n++) {
		struct node *node = job->slurm.nodes[n];

		if (!node->agent.reports_health && node->agent.hung_up_ms &&
		    node->agent.hung_up_ms < job->slurm.added_ms &&
		    ms_since(job->slurm.added_ms) < LAUNCH_MS &&
		    node_applied_verdict(node) < VERDICT_FAULT &&
		    node->verdict.observed != VERDICT_DEAD)
			take_out_node(node, VERDICT_DEAD,
				      "slurmd is away, and a restarted job could not launch",
				      now_wall_ms());
	}
}

/* It saved because we asked, and stopped because that is its way; it has not finished. */
static bool stopped_for_us(const struct job *job)
{
	enum checkpoint_reason why = job->checkpoint.request.why;

	if (!why)
		why = job->checkpoint.saved_on_request;
	return why == WHY_SWAP || (why == WHY_PREEMPTION && job->slurm.borrows) ||
	       (why == WHY_MANUAL && job->checkpoint.options.after_saving == AFTER_SAVING_EXITS);
}

/* `job` is NULL if that run is not running. */
static struct exit_facts gather_facts(const struct held_exit *held, const struct job *job)
{
	struct exit_facts facts = {
		.succeeded = held->succeeded,
		.polled_since = world_polled_ms() >= held->since_ms,
		.run_is_known = job != NULL,
	};

	if (!job)
		return facts;

	const struct node *worst = job_worst_node(job);

	facts.requeueable = job->slurm.requeueable;
	facts.requeue_asked = job->requeue.asked;
	facts.requeue_accepted = job->requeue.accepted;
	facts.node_failed = worst && node_applied_verdict(worst) >= VERDICT_FAULT;
	facts.retired_for_xid = worst && worst->slurm.reason && strstr(worst->slurm.reason, "Xid");
	facts.swap_ready = job->checkpoint.swap_ready;
	facts.stops_for_us = stopped_for_us(job);
	for (uint32_t n = 0; n < job->slurm.node_count; n++) {
		const struct node *node = job->slurm.nodes[n];

		facts.evidence_awaited |=
			owes_heartbeat(held, node) || node->xids.unjudged || take_out_is_due(node);
	}
	return facts;
}

static void drop(struct held_exit *held)
{
	LIST_REMOVE(held, entry);
	free(held);
}

static void settle(struct held_exit *held)
{
	struct job *job = job_find_run(held->job_id, held->run);

	if (job && job->slurm.requeueable && !job->requeue.asked && !held->succeeded) {
		blame_absent_nodes(job);
		suspect_silent_nodes(held, job);
	}

	struct exit_facts facts = gather_facts(held, job);
	enum exit_step step = exit_next_step(&facts);

	if (job && step == EXIT_REQUEUE) {
		if (held->succeeded)
			checkpoints_note_success(job);
		request_requeue(job, job_worst_node(job) ? END_SWAP : END_REQUEUE, false);
	}
	if (step != EXIT_LET_GO && ms_since(held->since_ms) < LONGEST_MS)
		return;
	agent_send(held->node, job_message("release", held->job_id, held->run));
	drop(held);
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

void exits_clear(void)
{
	for (struct held_exit *held = LIST_FIRST(&exits), *next; held; held = next) {
		next = LIST_NEXT(held, entry);
		drop(held);
	}
}
