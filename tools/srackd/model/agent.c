#include "tools/srackd/model/agent.h"

#include "tools/srackd/runtime/now.h"

/* Heartbeats come every second. */
#define GAP_MS 2000
#define STEADY_BEATS 2

void agent_connect(struct node *node, struct connection *connection, bool reports_health,
		   int64_t boot_time)
{
	struct node_agent *agent = &node->agent;

	if (agent->connection) {
		connection_attach(agent->connection, NULL);
		connection_drop(agent->connection, NULL);
	}
	connection_attach(connection, node);
	agent->connection = connection;
	agent->reports_health = reports_health;
	agent->health_known = agent->activity_known = false;
	agent->connected_ms = now_ms();
	if (!reports_health) {
		agent->heard_ms = 0;
		return;
	}
	if (agent->boot_time && agent->boot_time != boot_time)
		agent->rebooted_ms = now_ms();
	agent->boot_time = boot_time;
	agent->beats = 0;
	agent->xid_sequence = 0;
}

void agent_hang_up(struct node *node)
{
	node->agent.connection = NULL;
	node->agent.reports_health = false;
	node->agent.hung_up_ms = now_ms();
}

void agent_note_heard(struct node *node)
{
	node->agent.heard_ms = now_ms();
}

void agent_count_beat(struct node *node)
{
	if (ms_since(node->agent.heard_ms) < GAP_MS)
		node->agent.beats++;
	else
		node->agent.beats = 0;
}

bool agent_is_steady(const struct node *node)
{
	return node->agent.beats >= STEADY_BEATS && ms_since(node->agent.heard_ms) < GAP_MS;
}

void agent_note_xid(struct node *node, uint32_t sequence)
{
	node->agent.xid_sequence = sequence;
}

static void update_health(struct node_agent *agent)
{
	struct health health = agent->reported;

	health_merge(&health, &agent->compared);
	if (health.verdict != agent->health.verdict)
		agent->health_since_ms = now_ms();
	if (health.doubtful != agent->health.doubtful ||
	    health.cause.kind != agent->health.cause.kind)
		agent->trouble_since_ms = now_ms();
	if (health.breaking)
		agent->breakage = health;
	else if (agent->health.breaking)
		agent->mended_ms = now_ms();
	agent->health = health;
}

void agent_take_health(struct node *node, const struct health *health,
		       const struct inventory *inventory)
{
	struct node_agent *agent = &node->agent;

	agent->reported = *health;
	agent->inventory = *inventory;
	agent->has_inventory = true;
	agent->health_known = true;
	update_health(agent);
}

void agent_take_activity(struct node *node, json_object *message)
{
	node->agent.activity_known = true;
	node->agent.activity = activity_read(message, &node->agent.activity_known);
}

void agent_take_comparison(struct node *node, const struct health *health)
{
	if (!health->doubtful && !node->agent.compared.doubtful)
		return;
	node->agent.compared = *health;
	update_health(&node->agent);
}

void agent_set_resting(struct node *node, bool resting)
{
	json_object *message = message_create("rest");

	json_put_bool(message, "rest", resting);
	agent_send(node, message);
	node->agent.resting = resting;
	node->agent.reported = node->agent.compared = node->agent.health = (struct health){0};
}

void agent_send(const struct node *node, json_object *message)
{
	if (node->agent.reports_health)
		connection_send(node->agent.connection, message);
	else
		json_object_put(message);
}
