#include "tools/srackd/health/bring_back.h"

#include <string.h>

#include "tools/srackd/health/cut_off.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/model/agent.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/slurmctld/requests.h"

#define RECHECK_MS 60000

/* Two minutes for old steps to end, ten for the site's program, and one to spare. */
#define LONGEST_CHECK_MS 780000

/* The journal has the boot time that the node had at its verdict; 0 if it has forgotten. */
static int64_t boot_time_at_verdict(const struct node *node)
{
	for (uint32_t age = 0; journal_recent(age); age++) {
		bool ok = true;
		const char *name = json_read_string(journal_recent(age), "node", &ok);
		const char *kind = json_read_string(journal_recent(age), "event", &ok);

		if (!ok || strcmp(name, node->name) != 0)
			continue;
		/* What lies further back belongs to an earlier verdict. */
		if (strcmp(kind, "return") == 0)
			return 0;

		int64_t boot_time = json_read_i64(journal_recent(age), "boot_time", &ok);

		if (ok)
			return boot_time;
	}
	return 0;
}

/* Once for each verdict and connection. Comparing with the reason's time trusts two clocks. */
static void look_for_reboot(struct node *node)
{
	int64_t before = boot_time_at_verdict(node);

	node->comeback.looked_for = node->verdict.applied_count + 1;
	if (before)
		node->comeback.rebooted = node->agent.boot_time != before;
	else
		node->comeback.rebooted = node->agent.boot_time > node->slurm.reason_time;
}

static bool is_repaired(const struct node *node, enum verdict applied)
{
	if (node->slurm.job_count || node->slurm.state & NODE_STATE_COMPLETING)
		return false;
	if (applied == VERDICT_QUARANTINE)
		return !node->comeback.checked_ms ||
		       ms_since(node->comeback.checked_ms) >= RECHECK_MS;
	if (applied == VERDICT_DEAD)
		return agent_is_steady(node);
	return node->comeback.rebooted;
}

void bring_back_greet(struct node *node)
{
	node->comeback.check_sent_ms = 0;
	node->comeback.checked_ms = 0;
	node->comeback.looked_for = 0;
	cut_off_greet(node);
	agent_set_resting(node, node_may_rest(node));
}

void bring_back_request(struct node *node)
{
	node->comeback.wanted = true;
	node->comeback.wanted_after = node->verdict.applied_count;
}

/* The verdict under which it is out, unless that is for an operator to lift. */
static enum verdict own_verdict(const struct node *node)
{
	return node->verdict.unnamed ? VERDICT_NONE : node_applied_verdict(node);
}

static void follow_wishes(struct node *node)
{
	struct node_comeback *comeback = &node->comeback;
	bool is_ours = own_verdict(node) != VERDICT_NONE;

	/* An operator who resumes one of our nodes has said that it is repaired. */
	if (comeback->was_ours && !node_is_out(node))
		bring_back_request(node);
	if (comeback->wanted_after != node->verdict.applied_count ||
	    (node_is_out(node) && !is_ours))
		comeback->wanted = false;
	comeback->was_ours = is_ours;
}

static void watch(struct node *node)
{
	struct node_comeback *comeback = &node->comeback;
	enum verdict applied = own_verdict(node);

	follow_wishes(node);
	if (!node->agent.reports_health || !request_may_update(node) || node->verdict.pending)
		return;
	if (node->agent.resting != node_may_rest(node))
		agent_set_resting(node, node_may_rest(node));
	if (comeback->check_sent_ms && ms_since(comeback->check_sent_ms) < LONGEST_CHECK_MS)
		return;
	comeback->check_sent_ms = 0;
	if (!applied)
		comeback->looked_for = 0;
	else if (comeback->looked_for != node->verdict.applied_count + 1)
		look_for_reboot(node);
	if (comeback->wanted ||
	    (applied && !world_policy()->observe_only && is_repaired(node, applied))) {
		comeback->check_sent_ms = now_ms();
		comeback->wanted = false;
		agent_send(node, message_create("check"));
	}
}

void bring_back_tick(void)
{
	for (uint32_t i = 0; i < node_count(); i++)
		watch(node_at(i));
}

static bool passes(const struct node *node, const char *problem, struct diag *diag)
{
	struct inventory peers[RACK_MAX_NODES];
	uint32_t count = 0;

	for (uint32_t i = 0; node->slurm.rack >= 0 && i < node_count() && count < RACK_MAX_NODES;
	     i++) {
		const struct node *peer = node_at(i);

		if (peer != node && peer->slurm.rack == node->slurm.rack &&
		    peer->agent.has_inventory && !node_is_out(peer))
			peers[count++] = peer->agent.inventory;
	}
	if (node->agent.health)
		return diag_fail(diag, "%s", node->agent.health_evidence);
	return inventory_matches(&node->agent.inventory, peers, count, diag) &&
	       (!*problem || diag_fail(diag, "%s", problem));
}

static void resumed(struct node *node, bool ok)
{
	if (!ok) {
		bring_back_request(node);
		return;
	}
	node->comeback.wanted = false;
	node->comeback.was_ours = false;
	journal_add(node_event(
		event_create("return", "%s has passed its checks and is back", node->name), node));
}

static void quarantined(struct node *node, bool ok)
{
	if (ok)
		journal_add(node_event(event_create("quarantine", "%s stays out: %s", node->name,
						    node->slurm.reason),
				       node));
}

/* What has happened to the node since the check began counts for more than its result. */
static bool check_is_outdated(const struct node *node)
{
	return !node->comeback.check_sent_ms || node->update.under_way || node->verdict.pending ||
	       node->xids.unjudged || node->verdict.condemned_ms > node->comeback.check_sent_ms ||
	       (node_is_out(node) && !own_verdict(node));
}

void bring_back_take_result(struct node *node, const char *problem)
{
	bool is_ours = own_verdict(node) != VERDICT_NONE;
	bool is_outdated = check_is_outdated(node);
	char reason[REASON_SIZE];
	struct diag diag = {0};

	node->comeback.check_sent_ms = 0;
	node->comeback.checked_ms = now_ms();
	if (is_outdated)
		return;
	if (passes(node, problem, &diag)) {
		if (is_ours)
			request_node_state(node, NODE_RESUME, NULL, resumed);
		return;
	}
	verdict_write_reason(reason, VERDICT_QUARANTINE, diag.error);
	if (!is_ours)
		take_out_node(node, VERDICT_QUARANTINE, diag.error, now_wall_ms());
	else if (strcmp(reason, node->slurm.reason) != 0 && !node->slurm.job_count)
		request_node_state(node, NODE_STATE_DRAIN, reason, quarantined);
}
