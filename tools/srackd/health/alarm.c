#include "tools/srackd/health/alarm.h"

#include "common/base/number.h"
#include "tools/srackd/model/node.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"

/* Nodes count towards an alarm for this long after they were taken out. */
#define ALARM_WINDOW_MS 60000

/* When a network comes back, its nodes do not all answer at once. */
#define ALARM_LINGERS_MS 15000

static bool raised;
static int64_t too_many_ms;

static bool awaits_take_out(const struct node *node)
{
	return node->verdict.pending && !node->verdict.by_hand;
}

/* Silent nodes count before their probes end, so that the first of many is not set down either. */
static bool is_bad(const struct node *node)
{
	bool is_silent = node->silence.probing && node->silence.probed_ms > node->agent.heard_ms;

	if (node_is_out(node))
		return node->verdict.condemned_ms &&
		       ms_since(node->verdict.condemned_ms) < ALARM_WINDOW_MS;
	return awaits_take_out(node) || is_silent || node->xids.unjudged;
}

static uint32_t count_nodes(bool (*counts)(const struct node *node))
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < node_count(); i++)
		count += counts(node_at(i));
	return count;
}

static void raise_if_too_many(void)
{
	const struct cluster *cluster = world_racks()->cluster;
	uint32_t bad = count_nodes(is_bad), largest_rack = 0;

	for (uint32_t r = 0; r < cluster->rack_count; r++)
		largest_rack = max_u32(largest_rack, cluster->racks[r].node_count);

	uint32_t limit = verdict_alarm_limit(world_policy()->alarm_nodes, cluster->nodes.count,
					     largest_rack);

	if (bad <= limit)
		return;
	if (!raised)
		journal_add(event_create(
			"alarm",
			"%u nodes have gone bad at once, more than AlarmNodes=%u: no node is taken "
			"out until fewer are bad",
			bad, limit));
	raised = true;
	too_many_ms = now_ms();
}

void alarm_update(void)
{
	if (count_nodes(awaits_take_out))
		raise_if_too_many();
	if (!raised || ms_since(too_many_ms) < ALARM_LINGERS_MS)
		return;
	journal_add(event_create("alarm_over",
				 "few enough nodes are bad for verdicts to be carried out again"));
	raised = false;
}

bool alarm_is_raised(void)
{
	return raised;
}

void alarm_clear(void)
{
	raised = false;
}
