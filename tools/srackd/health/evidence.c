#include "tools/srackd/health/evidence.h"

#include <string.h>

#include "common/slurm/scripts.h"
#include "tools/srackd/health/silence.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/jobs/trouble.h"
#include "tools/srackd/model/agent.h"
#include "tools/srackd/model/world.h"

/* A node whose answer is this late is probed without waiting for DeadAfter. */
#define SUSPECT_MS 1500

/* Every node tries to connect to a new srackd within this time. */
#define CONNECT_MS 8000

/* A node that shuts down may end its tasks this long before it stops slurmd. */
#define SHUTDOWN_GAP_MS 5000

/* A restart has launched its first step well within this time, after its Prolog. */
#define LAUNCH_MS 60000

/* Any message comes behind every Xid that the node had to report by then. */
static bool has_answered(const struct inquiry *inquiry, const struct node *node)
{
	return node->agent.reports_health && node->agent.health_known &&
	       node->agent.heard_ms >= inquiry->answer_ms;
}

/* Its slurmd ran the SPANK plugin, and has gone. */
static bool is_absent(const struct node *node)
{
	return !node->agent.connection && node->agent.heard_ms;
}

static bool is_awaited(const struct inquiry *inquiry, const struct node *node)
{
	const struct health *health = &node->agent.health;
	bool may_yet_fail = health->verdict >= VERDICT_FAULT ||
			    (health->breaking && !health->verdict) ||
			    (health->cause.kind == CAUSE_NVML && !health->verdict);

	if (node->xids.unjudged || node->xids.may_hit || (may_yet_fail && !node->verdict.observed))
		return true;
	if (node->agent.reports_health || is_absent(node))
		return !has_answered(inquiry, node);
	if (node->agent.connection)
		return false;
	/* It may have no agent at all, so that it is alive must do. */
	return world_age_ms() < CONNECT_MS ||
	       (node->slurm.rack >= 0 && node->silence.alive_ms < inquiry->ended_ms);
}

/* Slurm takes minutes to miss a slurmd, and until then a failover may pick its node. */
static bool failed_the_launch(const struct inquiry *inquiry, const struct job *job,
			      const struct node *node)
{
	bool left_before_start = is_absent(node) && node->agent.hung_up_ms < job->slurm.added_ms &&
				 inquiry->ended_ms - job->slurm.added_ms <
					 LAUNCH_MS + scripts_prolog_ms(&slurm_conf);

	if (!job->run || node->agent.connection || world_age_ms() < CONNECT_MS)
		return false;
	return (inquiry->launch_failed || left_before_start) &&
	       ms_since(node->agent.hung_up_ms) >= SLURMD_RESTART_MS;
}

static void question(const struct inquiry *inquiry, const struct job *job, struct node *node)
{
	if (failed_the_launch(inquiry, job, node) && node->verdict.observed != VERDICT_DEAD)
		take_out_node(
			node,
			(struct charge){VERDICT_DEAD, CAUSE(CAUSE_LAUNCH),
					"slurmd is away, and a restarted job could not launch"},
			now_wall_ms());
	if (inquiry->terminated && is_absent(node))
		silence_note_termination(node);
	if (!has_answered(inquiry, node) && ms_since(inquiry->answer_ms) >= SUSPECT_MS &&
	    node->silence.alive_ms < inquiry->ended_ms && node->agent.heard_ms < inquiry->answer_ms)
		silence_suspect(node);
}

void evidence_seek(struct inquiry *inquiry, const struct job *job)
{
	struct job_nodes nodes = {job, 0};
	bool pings = !inquiry->pinged_ms && now_ms() >= inquiry->answer_ms;

	for (struct node *node; (node = job_next_node(&nodes));) {
		if (pings && !has_answered(inquiry, node))
			agent_send(node, message_create("ping"));
		question(inquiry, job, node);
	}
	if (pings)
		inquiry->pinged_ms = now_ms();
}

/* The reason in Slurm outlasts a restart of srackd. */
static bool was_hit(const struct inquiry *inquiry, const struct job *job, const struct node *node)
{
	bool retired_for_xid = node_applied_verdict(node) && node->slurm.reason &&
			       strstr(node->slurm.reason, "Xid");

	if (world_policy()->observe_only)
		return false;
	return retired_for_xid || trouble_has_hit(job, node, inquiry->ended_ms);
}

void evidence_gather(const struct inquiry *inquiry, const struct job *job, struct run_end *end)
{
	struct job_nodes nodes = {job, 0};
	bool may_yet_shut_down = ms_since(inquiry->ended_ms) < SHUTDOWN_GAP_MS;

	end->evidence_awaited = inquiry->terminated && may_yet_shut_down;
	for (const struct node *node; (node = job_next_node(&nodes));) {
		end->node_failed |= node_has_failed(node);
		end->program_hit |= was_hit(inquiry, job, node);
		end->evidence_awaited |= is_awaited(inquiry, node);
	}
}
