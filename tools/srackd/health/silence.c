#include "tools/srackd/health/silence.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/link/client.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/runtime/workers.h"

#define PROBE_MS 2500
#define MAX_PROBES 256

/* A node that answers a probe has no agent, or a stuck one; it is asked again after this long. */
#define ALIVE_FOR_MS 60000

/* A node that hung up was alive to do so, as when slurmd restarts. */
#define HUNG_UP_GRACE_MS 60000

#define NOT_EXPECTED_TO_ANSWER                                                                     \
	(NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP |             \
	 NODE_STATE_REBOOT_ISSUED)

struct probe {
	struct node *node;
	char *address;
	uint16_t port;
	bool alive;
};

static uint32_t probes;

/*
 * A frozen node's kernel may still accept connections, so only an answer from slurmd counts. A
 * refusal comes from a live host whose slurmd is away; that is for SlurmdTimeout to judge.
 */
static void run_probe(void *data)
{
	struct probe *probe = data;
	int64_t began_ms = monotonic_ms();
	int fd = client_dial(probe->address, probe->port, PROBE_MS);
	acct_gather_energy_t *energy = NULL;
	uint16_t sensors = 0;

	if (fd < 0) {
		probe->alive = errno != ETIMEDOUT && errno != EHOSTUNREACH && errno != EHOSTDOWN;
		return;
	}
	close(fd);
	probe->alive = slurm_get_node_energy(probe->node->name, 0, UINT16_MAX, &sensors, &energy) ==
			       SLURM_SUCCESS ||
		       monotonic_ms() - began_ms < PROBE_MS;
	slurm_xfree((void **)&energy);
}

static void probe_ended(void *data)
{
	struct probe *probe = data;

	probes--;
	probe->node->probing = false;
	if (probe->alive) {
		probe->node->alive_ms = now_ms();
		probe->node->suspected = false;
		take_out_withdraw(probe->node, VERDICT_DEAD);
	}
	free(probe->address);
	free(probe);
}

static void start_probe(struct node *node)
{
	struct probe *probe = alloc_array(1, sizeof(*probe));

	*probe = (struct probe){node, alloc_string(node->address ? node->address : node->name),
				node->port, false};
	node->probing = workers_spawn(run_probe, probe_ended, probe);
	if (!node->probing) {
		free(probe->address);
		free(probe);
		return;
	}
	probes++;
	node->probed_ms = now_ms();
}

static bool should_answer(const struct node *node)
{
	uint32_t base = node->state & NODE_STATE_BASE;

	return node->in_slurm && node->rack >= 0 && !(node->state & NOT_EXPECTED_TO_ANSWER) &&
	       (base == NODE_STATE_IDLE || base == NODE_STATE_ALLOCATED ||
		base == NODE_STATE_MIXED) &&
	       /* Whoever drained an idle node may well be switching it off. */
	       (!node_is_out(node) || node->job_count);
}

static bool is_overdue(const struct node *node, int64_t now)
{
	int64_t since_ms = node->heard_ms > node->expected_ms ? node->heard_ms : node->expected_ms;

	if (node->suspected)
		return true;
	if (node->hung_up_ms > since_ms)
		since_ms = node->hung_up_ms + HUNG_UP_GRACE_MS;
	if (node->alive_ms > since_ms)
		since_ms = node->alive_ms + ALIVE_FOR_MS;
	return now - since_ms >= (int64_t)world.policy.dead_after_s * 1000;
}

static void watch(struct node *node, int64_t now)
{
	int64_t last_sign_ms =
		node->heard_ms > node->expected_ms ? node->heard_ms : node->expected_ms;
	bool unanswered = node->probed_ms > last_sign_ms && node->probed_ms > node->alive_ms;
	char evidence[REASON_SIZE];

	if (!node->expected_ms || !should_answer(node)) {
		node->expected_ms = now;
		node->suspected = false;
	} else if (unanswered && now - node->probed_ms >= PROBE_MS) {
		snprintf(evidence, sizeof(evidence),
			 "no heartbeat for %d s, and slurmd does not answer",
			 (int)((now - last_sign_ms) / 1000));
		if (node->observed != VERDICT_DEAD)
			take_out_node(node, VERDICT_DEAD, evidence,
				      now_wall_ms() - (now - last_sign_ms));
	} else if (!unanswered && !node->probing && probes < MAX_PROBES && is_overdue(node, now)) {
		start_probe(node);
	}
}

void silence_tick(void)
{
	static int64_t last_tick_ms;
	int64_t now = now_ms();

	for (uint32_t i = 0; i < world.node_count; i++) {
		/* While srackd itself stood still, it could hear nothing. */
		if (now - last_tick_ms > PROBE_MS / 2)
			world.nodes[i]->expected_ms = now;
		watch(world.nodes[i], now);
	}
	last_tick_ms = now;
}
