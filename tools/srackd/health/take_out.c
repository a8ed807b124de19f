#include "tools/srackd/health/take_out.h"

#include <stdio.h>

#include "common/base/number.h"
#include "tools/srackd/jobs/evacuate.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/slurmctld/requests.h"

#define RETRY_MS 1000

/* A GPU's state changes along with its Xid, which says more; so the state waits for that. */
#define HEALTH_WAITS_MS 1500

/* Nodes count towards an alarm for this long after they were taken out. */
#define ALARM_WINDOW_MS 60000

/* When a network comes back, its nodes do not all answer at once. */
#define ALARM_LINGERS_MS 15000

static const char *const event_kinds[] = {
	[VERDICT_QUARANTINE] = "quarantine",
	[VERDICT_RETIRE] = "retire",
	[VERDICT_FAULT] = "fault",
	[VERDICT_DEAD] = "dead",
};

void take_out_node(struct node *node, enum verdict verdict, const char *evidence,
		   int64_t failed_wall_ms)
{
	if (verdict <= node->verdict || verdict <= node_applied_verdict(node) || node->applying)
		return;
	node->verdict = verdict;
	node->failed_wall_ms = failed_wall_ms;
	snprintf(node->evidence, sizeof(node->evidence), "%s", evidence);
}

void take_out_by_hand(struct node *node, const char *evidence)
{
	take_out_node(node, VERDICT_RETIRE, evidence, now_wall_ms());
	node->by_hand = node->verdict != VERDICT_NONE;
}

void take_out_withdraw(struct node *node, enum verdict verdict)
{
	if (node->verdict == verdict && !node->applying && !node->by_hand)
		node->verdict = VERDICT_NONE;
	if (node->observed == verdict)
		node->observed = VERDICT_NONE;
}

static bool may_act(const struct node *node)
{
	return node->by_hand || (!world.alarm && !world.policy.observe_only);
}

bool take_out_is_due(const struct node *node)
{
	return node->verdict && may_act(node);
}

static void conclude(struct node *node)
{
	node->verdict = VERDICT_NONE;
	node->by_hand = false;
}

static void applied(struct node *node, bool ok)
{
	node->applying = false;
	node->retry_ms = now_ms() + RETRY_MS;
	if (!ok)
		return;
	journal_add(node_event(event_create(event_kinds[node->verdict], "%s %s: %s", node->name,
					    node->verdict == VERDICT_DEAD ? "set down" : "drained",
					    node->evidence),
			       node));
	node->condemned_ms = node->by_hand ? 0 : now_ms();
	node->retry_ms = 0;
	node->return_wanted = false;
	conclude(node);
}

static void apply(struct node *node)
{
	char reason[REASON_SIZE];

	/* An operator's reason stays, and so does the operator's say in when the node returns. */
	bool theirs = node_is_out(node) && !verdict_of_reason(node->reason);

	verdict_write_reason(reason, node->verdict, node->evidence);
	node->unnamed = theirs ? node->verdict : VERDICT_NONE;
	if (theirs && node->verdict != VERDICT_DEAD) {
		applied(node, true);
		return;
	}
	if (node->verdict == VERDICT_DEAD)
		evacuate_hold_hopeless_jobs(node);
	node->applying = true;
	request_node_state(node, node->verdict == VERDICT_DEAD ? NODE_STATE_DOWN : NODE_STATE_DRAIN,
			   theirs && node->reason ? node->reason : reason, applied);
}

static void observe(struct node *node)
{
	json_object *event = event_create("observed", "would have %s %s: %s",
					  node->verdict == VERDICT_DEAD ? "set down" : "drained",
					  node->name, node->evidence);

	json_put_string(event, "verdict", event_kinds[node->verdict]);
	journal_add(node_event(event, node));
	node->observed = node->verdict;
	conclude(node);
}

static void watch_health(struct node *node)
{
	if (!node_is_out(node))
		node->unnamed = VERDICT_NONE;
	/* A repaired node's health is judged by its check. */
	if (node->health > node->observed && node_applied_verdict(node) != VERDICT_QUARANTINE &&
	    !node->resting && !node_is_down(node) &&
	    ms_since(node->health_since_ms) >= HEALTH_WAITS_MS && !node->xids.unjudged)
		take_out_node(node, node->health, node->health_evidence,
			      now_wall_ms() - HEALTH_WAITS_MS);
}

/* Silent nodes count before their probes end, so that the first of many is not set down either. */
static bool is_bad(const struct node *node)
{
	if (node_is_out(node))
		return node->condemned_ms && ms_since(node->condemned_ms) < ALARM_WINDOW_MS;
	return (node->verdict && !node->by_hand) ||
	       (node->probing && node->probed_ms > node->heard_ms) || node->xids.unjudged;
}

static void update_alarm(void)
{
	static int64_t raised_ms;
	const struct cluster *cluster = world.racks.cluster;
	uint32_t bad = 0, waiting = 0, largest_rack = 0;

	for (uint32_t i = 0; i < world.node_count; i++)
		waiting += world.nodes[i]->verdict && !world.nodes[i]->by_hand;
	for (uint32_t i = 0; waiting && i < world.node_count; i++)
		bad += is_bad(world.nodes[i]);
	for (uint32_t r = 0; waiting && r < cluster->rack_count; r++)
		largest_rack = max_u32(largest_rack, cluster->racks[r].node_count);

	uint32_t limit =
		verdict_alarm_limit(world.policy.alarm_nodes, cluster->nodes.count, largest_rack);

	if (bad > limit && !world.alarm)
		journal_add(event_create(
			"alarm",
			"%u nodes have gone bad at once, more than AlarmNodes=%u: no node is taken "
			"out until fewer are bad",
			bad, limit));
	raised_ms = bad > limit ? now_ms() : raised_ms;

	bool alarm = raised_ms && ms_since(raised_ms) < ALARM_LINGERS_MS;

	if (!alarm && world.alarm)
		journal_add(event_create(
			"alarm_over",
			"few enough nodes are bad for verdicts to be carried out again"));
	world.alarm = alarm;
}

void take_out_tick(void)
{
	for (uint32_t i = 0; i < world.node_count; i++)
		watch_health(world.nodes[i]);
	update_alarm();
	for (uint32_t i = 0; i < world.node_count; i++) {
		struct node *node = world.nodes[i];

		if (!node->verdict || node->applying || now_ms() < node->retry_ms)
			continue;
		if (!node->in_slurm || node_is_down(node))
			conclude(node);
		else if (may_act(node))
			apply(node);
		else if (world.policy.observe_only)
			observe(node);
	}
}
