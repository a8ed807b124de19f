#include "tools/srackd/health/take_out.h"

#include <stdio.h>

#include "tools/srackd/health/alarm.h"
#include "tools/srackd/jobs/evacuate.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/slurmctld/requests.h"

#define RETRY_MS 1000

/* A GPU's state changes along with its Xid, which says more; so the state waits for that. */
#define HEALTH_WAITS_MS 1500

static const char *const event_kinds[] = {
	[VERDICT_QUARANTINE] = "quarantine",
	[VERDICT_RETIRE] = "retire",
	[VERDICT_FAULT] = "fault",
	[VERDICT_DEAD] = "dead",
};

void take_out_node(struct node *node, enum verdict verdict, const char *evidence,
		   int64_t failed_wall_ms)
{
	if (verdict <= node->verdict.pending || verdict <= node_applied_verdict(node) ||
	    node->update.under_way)
		return;
	node->verdict.pending = verdict;
	node->verdict.failed_wall_ms = failed_wall_ms;
	snprintf(node->verdict.evidence, sizeof(node->verdict.evidence), "%s", evidence);
}

void take_out_by_hand(struct node *node, const char *evidence)
{
	take_out_node(node, VERDICT_RETIRE, evidence, now_wall_ms());
	node->verdict.by_hand = node->verdict.pending != VERDICT_NONE;
}

void take_out_withdraw(struct node *node, enum verdict verdict)
{
	if (node->verdict.pending == verdict && !node->update.under_way && !node->verdict.by_hand)
		node->verdict.pending = VERDICT_NONE;
	if (node->verdict.observed == verdict)
		node->verdict.observed = VERDICT_NONE;
}

static bool may_act(const struct node *node)
{
	return node->verdict.by_hand || (!alarm_is_raised() && !world_policy()->observe_only);
}

bool take_out_is_due(const struct node *node)
{
	return node->verdict.pending && may_act(node);
}

static void conclude(struct node *node)
{
	node->verdict.pending = VERDICT_NONE;
	node->verdict.by_hand = false;
}

static void applied(struct node *node, bool ok)
{
	node->verdict.retry_ms = now_ms() + RETRY_MS;
	if (!ok)
		return;
	journal_add(node_event(
		event_create(event_kinds[node->verdict.pending], "%s %s: %s", node->name,
			     node->verdict.pending == VERDICT_DEAD ? "set down" : "drained",
			     node->verdict.evidence),
		node));
	node->verdict.condemned_ms = node->verdict.by_hand ? 0 : now_ms();
	node->verdict.retry_ms = 0;
	node->verdict.applied_count++;
	conclude(node);
}

static void apply(struct node *node)
{
	char reason[REASON_SIZE];

	/* An operator's reason stays, and so does the operator's say in when the node returns. */
	bool theirs = node_is_out(node) && !verdict_of_reason(node->slurm.reason);

	verdict_write_reason(reason, node->verdict.pending, node->verdict.evidence);
	node->verdict.unnamed = theirs ? node->verdict.pending : VERDICT_NONE;
	if (theirs && node->verdict.pending != VERDICT_DEAD) {
		applied(node, true);
		return;
	}
	if (node->verdict.pending == VERDICT_DEAD)
		evacuate_hold_hopeless_jobs(node);
	request_node_state(
		node, node->verdict.pending == VERDICT_DEAD ? NODE_STATE_DOWN : NODE_STATE_DRAIN,
		theirs && node->slurm.reason ? node->slurm.reason : reason, applied);
}

static void observe(struct node *node)
{
	json_object *event =
		event_create("observed", "would have %s %s: %s",
			     node->verdict.pending == VERDICT_DEAD ? "set down" : "drained",
			     node->name, node->verdict.evidence);

	json_put_string(event, "verdict", event_kinds[node->verdict.pending]);
	journal_add(node_event(event, node));
	node->verdict.observed = node->verdict.pending;
	conclude(node);
}

static void watch_health(struct node *node)
{
	if (!node_is_out(node))
		node->verdict.unnamed = VERDICT_NONE;
	/* A repaired node's health is judged by its check. */
	if (node->agent.health > node->verdict.observed &&
	    node_applied_verdict(node) != VERDICT_QUARANTINE && !node->agent.resting &&
	    !node_is_down(node) && ms_since(node->agent.health_since_ms) >= HEALTH_WAITS_MS &&
	    !node->xids.unjudged)
		take_out_node(node, node->agent.health, node->agent.health_evidence,
			      now_wall_ms() - HEALTH_WAITS_MS);
}

void take_out_tick(void)
{
	for (uint32_t i = 0; i < node_count(); i++)
		watch_health(node_at(i));
	alarm_update();
	for (uint32_t i = 0; i < node_count(); i++) {
		struct node *node = node_at(i);

		if (!node->verdict.pending || node->update.under_way ||
		    now_ms() < node->verdict.retry_ms)
			continue;
		if (!node->slurm.known || node_is_down(node))
			conclude(node);
		else if (may_act(node))
			apply(node);
		else if (world_policy()->observe_only)
			observe(node);
	}
}
