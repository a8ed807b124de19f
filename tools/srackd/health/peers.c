#include "tools/srackd/health/peers.h"

#include <stdlib.h>
#include <string.h>

#include "common/health/symptoms.h"
#include "tools/srackd/model/agent.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"

#define COMPARE_MS 1000

/* The nodes of a rack join a new domain within this time of each other. */
#define TOPOLOGY_GRACE_MS 30000

struct members {
	struct node *nodes[RACK_MAX_NODES];
	uint32_t count;
};

struct block_watch {
	int64_t wrong_ms;   /* since when */
	char *problem;	    /* NULL until the journal has said so */
	int64_t changed_ms; /* when a node last reported other versions */
	uint32_t versions;  /* a checksum of them */
};

static struct {
	struct block_watch *blocks;
	uint32_t count;
	int64_t compared_ms;
} state;

static struct members members_of(uint32_t rack)
{
	struct members members;

	members.count = nodes_of_rack(world_racks()->cluster, rack, members.nodes);
	return members;
}

static bool takes_part(const struct node *node)
{
	return node->agent.reports_health && node->agent.health_known && !node->agent.resting &&
	       !node_is_out(node);
}

/* Nodes that are out count for the versions, or those upgraded first could never return. */
static struct inventory usual_among(const struct members *members, const struct node *except)
{
	const struct inventory *serving[RACK_MAX_NODES], *versioned[RACK_MAX_NODES];
	uint32_t serving_count = 0, versioned_count = 0;

	for (uint32_t i = 0; i < members->count; i++) {
		const struct node *node = members->nodes[i];

		if (node->agent.has_inventory && !node_is_out(node) && node != except)
			serving[serving_count++] = &node->agent.inventory;
		if (node->agent.inventory.driver[0])
			versioned[versioned_count++] = &node->agent.inventory;
	}

	struct inventory usual = inventory_usual(serving, serving_count);
	struct inventory versions = inventory_usual(versioned, versioned_count);

	memcpy(usual.driver, versions.driver, sizeof(usual.driver));
	memcpy(usual.vbios, versions.vbios, sizeof(usual.vbios));
	return usual;
}

struct inventory peers_usual(const struct node *node)
{
	if (node->slurm.rack < 0)
		return (struct inventory){0};

	struct members members = members_of((uint32_t)node->slurm.rack);

	return usual_among(&members, node);
}

/* Returns for how long the node has differed in that part; negative if it does not. */
static int64_t track(struct node *node, const struct inventory *usual, enum part part, bool applies,
		     struct diag *diag)
{
	int64_t *since_ms = &node->peers.differs_ms[part];

	if (!applies || inventory_matches(&node->agent.inventory, usual, part, diag))
		*since_ms = 0;
	else if (!*since_ms)
		*since_ms = now_ms();
	return *since_ms ? ms_since(*since_ms) : -1;
}

static enum verdict after(int64_t lasted_ms, int64_t grace_ms, enum verdict verdict)
{
	return lasted_ms >= grace_ms ? verdict : VERDICT_NONE;
}

static bool has_left_home(const struct node *node)
{
	return node->peers.home[0] && strcmp(node->peers.home, node->agent.inventory.fabric) != 0;
}

/*
 * A node that was never in the rack's domain may be healthy, and listed in the wrong block. It is
 * taken out only if it is trying to join a domain, and cannot.
 */
static void compare_domain(struct node *node, const struct inventory *usual, struct health *health,
			   struct diag *diag)
{
	const struct inventory *own = &node->agent.inventory;
	int64_t lasted_ms = track(node, usual, PART_FABRIC, own->nvml_gpus > 0, diag);
	bool is_trying = !own->fabric[0] && node->agent.reported.cause.kind == CAUSE_FABRIC;
	struct finding finding = {.cause = CAUSE_FABRIC};

	if (!own->nvml_gpus)
		node->peers.home[0] = '\0';
	else if (own->fabric[0] && strcmp(own->fabric, usual->fabric) == 0)
		memcpy(node->peers.home, own->fabric, sizeof(node->peers.home));
	if (lasted_ms < 0)
		return;
	if (has_left_home(node))
		finding = (struct finding){CAUSE_FABRIC,
					   after(lasted_ms, SHORT_GRACE_MS, VERDICT_FAULT), true};
	else if (is_trying)
		finding = (struct finding){CAUSE_FABRIC,
					   after(lasted_ms, BOOT_GRACE_MS, VERDICT_FAULT), true};
	health_note(health, finding, "%.*s", REASON_SIZE - 1, diag->error);
}

static void compare_node(struct node *node, const struct inventory *usual,
			 const struct block_watch *block)
{
	const struct inventory *own = &node->agent.inventory;
	struct diag diag = {0};
	struct health health = {0};

	if (!takes_part(node) || node->peers.connected_ms != node->agent.connected_ms)
		node->peers = (struct node_peers){.connected_ms = node->agent.connected_ms};
	if (!takes_part(node)) {
		agent_take_comparison(node, &health);
		return;
	}

	int64_t lasted_ms = track(node, usual, PART_NVML_GPUS, own->nvml_gpus < own->gpus, &diag);

	if (lasted_ms >= 0)
		health_note(&health,
			    (struct finding){CAUSE_DRIVER,
					     after(lasted_ms, BOOT_GRACE_MS, VERDICT_QUARANTINE),
					     false},
			    "%.*s", REASON_SIZE - 1, diag.error);
	compare_domain(node, usual, &health, &diag);
	for (enum part part = PART_DRIVER; part <= PART_VBIOS; part++) {
		lasted_ms = track(node, usual, part, true, &diag);
		/* An upgrade of the rack may still be under way. */
		if (lasted_ms > ms_since(block->changed_ms))
			lasted_ms = ms_since(block->changed_ms);
		if (lasted_ms >= 0)
			health_note(&health,
				    (struct finding){
					    CAUSE_DRIVER,
					    after(lasted_ms, BOOT_GRACE_MS, VERDICT_QUARANTINE),
					    false},
				    "%.*s", REASON_SIZE - 1, diag.error);
	}
	agent_take_comparison(node, &health);
}

static void note_versions(struct block_watch *block, const struct members *members)
{
	uint32_t sum = 0;

	for (uint32_t i = 0; i < members->count; i++) {
		const struct inventory *own = &members->nodes[i]->agent.inventory;

		for (const char *c = own->driver; *c; c++)
			sum = sum * 31 + (uint8_t)*c;
		for (const char *c = own->vbios; *c; c++)
			sum = sum * 31 + (uint8_t)*c;
	}
	if (sum != block->versions)
		block->changed_ms = now_ms();
	block->versions = sum;
}

/* One that is booting, or has just lost its domain, says nothing of the topology. */
static bool is_witness(const struct node *node)
{
	const struct node_agent *agent = &node->agent;

	return takes_part(node) && !agent->reported.doubtful && !agent->compared.breaking &&
	       agent->inventory.nvml_gpus >= agent->inventory.gpus;
}

static const char *domain_of(const struct node *node)
{
	return node->agent.inventory.fabric[0] ? node->agent.inventory.fabric : "none";
}

/* NULL if the block's nodes are in one domain, or none of them can tell. */
static char *describe_wrong_block(const struct members *members, const char *name)
{
	const struct node *first = NULL;

	for (uint32_t i = 0; i < members->count; i++) {
		const struct node *node = members->nodes[i];

		if (!is_witness(node))
			continue;
		if (first && strcmp(domain_of(first), domain_of(node)) != 0)
			return alloc_format("block %s is not one NVLink domain: %s is in %s, and "
					    "%s in %s; mend the topology file",
					    name, first->name, domain_of(first), node->name,
					    domain_of(node));
		if (!first)
			first = node;
	}
	if (!first || first->agent.inventory.fabric[0])
		return NULL;
	return alloc_format("the nodes of block %s are in no NVLink domain; mend the topology "
			    "file, or list the block in IgnoreBlocks",
			    name);
}

static void watch_block(struct block_watch *block, const struct members *members, const char *name)
{
	char *problem = describe_wrong_block(members, name);

	if (!problem) {
		block->wrong_ms = 0;
		alloc_replace(&block->problem, NULL);
	} else if (!block->wrong_ms) {
		block->wrong_ms = now_ms();
	} else if (ms_since(block->wrong_ms) >= TOPOLOGY_GRACE_MS) {
		if (!block->problem) {
			json_object *event = event_create("topology", "%s", problem);

			json_put_string(event, "rack", name);
			journal_add(event);
		}
		alloc_replace(&block->problem, problem);
	}
	free(problem);
}

static void compare_rack(uint32_t rack)
{
	struct members members = members_of(rack);
	struct inventory usual = usual_among(&members, NULL);
	struct block_watch *block = &state.blocks[rack];

	note_versions(block, &members);
	for (uint32_t i = 0; i < members.count; i++)
		compare_node(members.nodes[i], &usual, block);
	watch_block(block, &members, world_racks()->cluster->racks[rack].name);
}

void peers_clear(void)
{
	for (uint32_t r = 0; r < state.count; r++)
		free(state.blocks[r].problem);
	free(state.blocks);
	memset(&state, 0, sizeof(state));
}

void peers_tick(void)
{
	const struct cluster *cluster = world_racks()->cluster;

	if (state.count != cluster->rack_count) {
		peers_clear();
		state.count = cluster->rack_count;
		state.blocks = alloc_array(state.count, sizeof(*state.blocks));
	}
	if (ms_since(state.compared_ms) < COMPARE_MS)
		return;
	state.compared_ms = now_ms();
	for (uint32_t r = 0; r < state.count; r++)
		compare_rack(r);
	for (uint32_t i = 0; i < node_count(); i++) {
		if (node_at(i)->slurm.rack < 0)
			agent_take_comparison(node_at(i), &(struct health){0});
	}
}

void peers_take_report(const struct node *node)
{
	if (node->slurm.rack >= 0 && (uint32_t)node->slurm.rack < state.count)
		compare_rack((uint32_t)node->slurm.rack);
}

const char *peers_topology_problem(uint32_t rack)
{
	return rack < state.count ? state.blocks[rack].problem : NULL;
}
