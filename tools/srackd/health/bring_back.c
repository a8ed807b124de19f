#include "tools/srackd/health/bring_back.h"

#include <string.h>

#include "tools/srackd/health/take_out.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/slurmctld/requests.h"

/* Before a silent node is believed to be back. */
#define STEADY_BEATS 2

#define RECHECK_MS 60000
#define LONGEST_CHECK_MS 660000

static bool is_repaired(const struct node *node, enum verdict applied)
{
	if (node->return_wanted)
		return true;
	if (node->job_count || node->state & NODE_STATE_COMPLETING)
		return false;
	if (applied == VERDICT_QUARANTINE)
		return !node->checked_ms || ms_since(node->checked_ms) >= RECHECK_MS;
	if (applied == VERDICT_DEAD)
		return node->beats >= STEADY_BEATS && ms_since(node->heard_ms) < 2000;
	return node->boot_time > node->reason_time;
}

static void set_resting(struct node *node, bool resting)
{
	json_object *message = message_create("rest");

	json_put_bool(message, "rest", resting);
	node_send(node, message);
	node->resting = resting;
	node->health = VERDICT_NONE;
}

void bring_back_greet(struct node *node)
{
	set_resting(node, node_may_rest(node));
}

static void watch(struct node *node)
{
	enum verdict applied = node->unnamed ? VERDICT_NONE : node_applied_verdict(node);

	/* An operator who resumes one of our nodes has said that it is repaired. */
	node->return_wanted |= node->was_ours && !node_is_out(node);
	node->return_wanted &= applied || !node_is_out(node);
	node->was_ours = applied != VERDICT_NONE;
	if (!node->connection || node->applying || node->verdict)
		return;
	if (node->resting != node_may_rest(node))
		set_resting(node, node_may_rest(node));
	if (node->check_sent_ms && ms_since(node->check_sent_ms) < LONGEST_CHECK_MS)
		return;
	node->check_sent_ms = 0;
	if (node->return_wanted ||
	    (applied && !world.policy.observe_only && is_repaired(node, applied))) {
		node->check_sent_ms = now_ms();
		node->return_wanted = false;
		node_send(node, message_create("check"));
	}
}

void bring_back_tick(void)
{
	for (uint32_t i = 0; i < world.node_count; i++)
		watch(world.nodes[i]);
}

static bool passes(const struct node *node, const char *problem, struct diag *diag)
{
	struct inventory peers[RACK_MAX_NODES];
	uint32_t count = 0;

	for (uint32_t i = 0; node->rack >= 0 && i < world.node_count && count < RACK_MAX_NODES;
	     i++) {
		const struct node *peer = world.nodes[i];

		if (peer != node && peer->rack == node->rack && peer->has_inventory &&
		    !node_is_out(peer))
			peers[count++] = peer->inventory;
	}
	if (node->health)
		return diag_fail(diag, "%s", node->health_evidence);
	return inventory_matches(&node->inventory, peers, count, diag) &&
	       (!*problem || diag_fail(diag, "%s", problem));
}

static void resumed(struct node *node, bool ok)
{
	node->applying = false;
	node->return_wanted = !ok;
	node->was_ours = !ok;
	if (ok)
		journal_add(node_event(
			event_create("return", "%s has passed its checks and is back", node->name),
			node));
}

static void quarantined(struct node *node, bool ok)
{
	node->applying = false;
	if (ok)
		journal_add(node_event(
			event_create("quarantine", "%s stays out: %s", node->name, node->reason),
			node));
}

void bring_back_take_result(struct node *node, const char *problem)
{
	bool ours = node_applied_verdict(node) && !node->unnamed;
	char reason[REASON_SIZE];
	struct diag diag = {0};

	/* What has happened to the node meanwhile counts for more than the check. */
	bool overtaken = !node->check_sent_ms || node->applying || node->verdict ||
			 node->xids.unjudged || node->condemned_ms > node->check_sent_ms ||
			 (node_is_out(node) && !ours);

	node->check_sent_ms = 0;
	node->checked_ms = now_ms();
	if (overtaken)
		return;
	if (passes(node, problem, &diag)) {
		node->applying = ours;
		if (ours)
			request_node_state(node, NODE_RESUME, NULL, resumed);
		return;
	}
	verdict_write_reason(reason, VERDICT_QUARANTINE, diag.error);
	if (!ours) {
		take_out_node(node, VERDICT_QUARANTINE, diag.error, now_wall_ms());
	} else if (strcmp(reason, node->reason) != 0 && !node->job_count) {
		node->applying = true;
		request_node_state(node, NODE_STATE_DRAIN, reason, quarantined);
	}
}
