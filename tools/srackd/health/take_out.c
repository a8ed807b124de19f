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

/* NULL drops the verdict. */
static void set_evidence(struct node_verdict *own, enum verdict verdict, const char *evidence)
{
	alloc_replace(&own->evidence[verdict], evidence);
	own->pending = VERDICT_DEAD;
	while (own->pending && !own->evidence[own->pending])
		own->pending--;
}

void take_out_node(struct node *node, enum verdict verdict, const char *evidence,
		   int64_t failed_wall_ms)
{
	bool is_in_force = verdict <= node_applied_verdict(node) && !node->update.resumes;
	char text[REASON_SIZE];

	if (is_in_force || node->verdict.evidence[verdict])
		return;
	if (verdict > node->verdict.pending)
		node->verdict.failed_wall_ms = failed_wall_ms;
	snprintf(text, sizeof(text), "%s", evidence);
	set_evidence(&node->verdict, verdict, text);
}

void take_out_by_hand(struct node *node, const char *evidence)
{
	take_out_node(node, VERDICT_RETIRE, evidence, now_wall_ms());
	node->verdict.by_hand = node->verdict.pending != VERDICT_NONE;
}

void take_out_withdraw(struct node *node, enum verdict verdict)
{
	struct node_verdict *own = &node->verdict;

	if (own->evidence[verdict] && verdict != own->sent && !own->by_hand)
		set_evidence(own, verdict, NULL);
	if (own->observed == verdict)
		own->observed = VERDICT_NONE;
}

void take_out_note_boot(struct node *node)
{
	if (node->agent.boot_time <= node->verdict.failed_wall_ms / 1000)
		return;
	for (enum verdict verdict = node->verdict.pending; verdict; verdict--)
		take_out_withdraw(node, verdict);
}

static bool may_act(const struct node *node)
{
	return node->verdict.by_hand || (!alarm_is_raised() && !world_policy()->observe_only);
}

bool take_out_is_due(const struct node *node)
{
	return node->verdict.pending && may_act(node);
}

/* The verdict has been dealt with, and with it all milder ones. */
static void conclude(struct node *node, enum verdict verdict)
{
	for (; verdict; verdict--)
		set_evidence(&node->verdict, verdict, NULL);
	node->verdict.by_hand = false;
}

static const char *action_of(enum verdict verdict)
{
	return verdict == VERDICT_DEAD ? "set down" : "drained";
}

static void applied(struct node *node, bool ok)
{
	struct node_verdict *own = &node->verdict;
	enum verdict verdict = own->sent;

	own->sent = VERDICT_NONE;
	if (!ok) {
		own->retry_ms = now_ms() + RETRY_MS;
		return;
	}
	journal_add(node_event(event_create(event_kinds[verdict], "%s %s: %s", node->name,
					    action_of(verdict), own->evidence[verdict]),
			       node));
	own->condemned_ms = own->by_hand ? 0 : now_ms();
	own->applied_count++;
	conclude(node, verdict);
}

static void apply(struct node *node)
{
	enum verdict verdict = node->verdict.pending;
	char reason[REASON_SIZE];

	/* An operator's reason stays, and so does the operator's say in when the node returns. */
	bool theirs = node_is_out(node) && !verdict_of_reason(node->slurm.reason);

	verdict_write_reason(reason, verdict, node->verdict.evidence[verdict]);
	node->verdict.sent = verdict;
	node->verdict.unnamed = theirs ? verdict : VERDICT_NONE;
	if (verdict == VERDICT_DEAD) {
		evacuate_hold_hopeless_jobs(node);
		request_node_state(node, NODE_STATE_DOWN,
				   theirs && node->slurm.reason ? node->slurm.reason : reason,
				   applied);
	} else if (theirs) {
		applied(node, true);
	} else {
		request_node_state(node, NODE_STATE_DRAIN, reason, applied);
	}
}

static void observe(struct node *node)
{
	enum verdict verdict = node->verdict.pending;
	json_object *event = event_create("observed", "would have %s %s: %s", action_of(verdict),
					  node->name, node->verdict.evidence[verdict]);

	json_put_string(event, "verdict", event_kinds[verdict]);
	journal_add(node_event(event, node));
	node->verdict.observed = verdict;
	conclude(node, verdict);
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
		if (!node->slurm.known || node_is_down(node) ||
		    node->verdict.pending <= node_applied_verdict(node))
			conclude(node, node->verdict.pending);
		else if (may_act(node))
			apply(node);
		else if (world_policy()->observe_only)
			observe(node);
	}
}
