#include "tools/srackd/health/cut_off.h"

#include <stdlib.h>
#include <string.h>

#include "common/health/cut_off.h"
#include "tools/srackd/model/agent.h"
#include "tools/srackd/model/world.h"

#define SWITCHED_OFF (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN)

/* The message for the nodes of one rack. */
struct terms {
	json_object *message;
	uint64_t edition; /* no other message has had this number */
};

static struct {
	struct terms *terms; /* the first is for nodes in no rack */
	uint32_t count;
	uint64_t editions;
	int64_t racks_ms; /* of the racks that they were made from */
} state;

static bool can_answer(const struct node *node)
{
	return node && node->slurm.known && !(node->slurm.state & SWITCHED_OFF) &&
	       (node->slurm.state & NODE_STATE_BASE) != NODE_STATE_FUTURE;
}

/* A node in no rack is never found silent, so it need not pause. */
static json_object *create_message(const struct cluster *cluster, const struct rack *rack)
{
	const struct fault_policy *policy = world_policy();
	bool pauses = rack && policy->pause_cut_off && !policy->observe_only;
	json_object *message = message_create("cut_off");
	json_object *peers = json_put_array(message, "peers");

	json_put_int(message, "dead_after_s", pauses ? policy->dead_after_s : 0);
	for (uint32_t n = 0; pauses && n < rack->node_count; n++) {
		const struct node *node = node_find(cluster->nodes.name[rack->first_node + n]);

		if (!can_answer(node) || json_object_array_length(peers) == CUT_OFF_MAX_PEERS)
			continue;

		json_object *peer = json_append_object(peers);

		json_put_string(peer, "name", node->name);
		json_put_string(peer, "address",
				node->slurm.address ? node->slurm.address : node->name);
		json_put_int(peer, "port", node->slurm.port);
	}
	return message;
}

static void drop_terms(void)
{
	for (uint32_t i = 0; i < state.count; i++)
		json_object_put(state.terms[i].message);
	free(state.terms);
	state.terms = NULL;
	state.count = 0;
}

static void revise_terms(const struct cluster *cluster)
{
	if (state.count != cluster->rack_count + 1) {
		drop_terms();
		state.count = cluster->rack_count + 1;
		state.terms = alloc_array(state.count, sizeof(*state.terms));
	}
	for (uint32_t i = 0; i < state.count; i++) {
		struct terms *terms = &state.terms[i];
		json_object *message = create_message(cluster, i ? &cluster->racks[i - 1] : NULL);

		if (!json_object_equal(message, terms->message))
			terms->edition = ++state.editions;
		json_object_put(terms->message);
		terms->message = message;
	}
}

void cut_off_tick(void)
{
	if (!state.terms || state.racks_ms != world_racks_ms())
		revise_terms(world_racks()->cluster);
	state.racks_ms = world_racks_ms();
	for (uint32_t i = 0; i < node_count(); i++) {
		struct node *node = node_at(i);
		uint32_t place = (uint32_t)(node->slurm.rack + 1);

		if (!node->agent.reports_health || place >= state.count ||
		    node->comeback.terms_edition == state.terms[place].edition)
			continue;
		node->comeback.terms_edition = state.terms[place].edition;
		agent_send(node, json_object_get(state.terms[place].message));
	}
}

void cut_off_configure(void)
{
	state.racks_ms = -1;
}

void cut_off_greet(struct node *node)
{
	node->comeback.terms_edition = 0;
}

void cut_off_take_paused(const struct node *node)
{
	if (!node->update.under_way && node->verdict.pending != VERDICT_DEAD)
		agent_send(node, message_create("settled"));
}

void cut_off_clear(void)
{
	drop_terms();
	memset(&state, 0, sizeof(state));
}
