#include "tools/srackd/health/silence.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/srackd/health/take_out.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/slurmctld/calls.h"

#define PROBE_MS 2500
#define PAUSE_MS 1500
#define MAX_PROBES 256

/* A node that answers a probe has no agent, or a stuck one; it is asked again after this long. */
#define ALIVE_FOR_MS 60000

/* A node that hung up was alive to do so, as when slurmd restarts. */
#define HUNG_UP_GRACE_MS 60000

/* From the end of its tasks to that of its slurmd. */
#define SHUTDOWN_MS 30000

#define NOT_EXPECTED_TO_ANSWER                                                                     \
	(NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP |             \
	 NODE_STATE_REBOOT_ISSUED)

struct probe {
	struct node *node;
	char *address;
	uint16_t port;
	enum probe_result result;
};

static uint32_t probes;
static int64_t last_tick_ms;

static void run_probe(void *data)
{
	struct probe *probe = data;

	probe->result = calls_probe_node(probe->address, probe->port, PROBE_MS);
}

/* Its slurmd is not just restarting: the tasks that it left behind were ended too. */
static bool is_shutting_down(const struct node *node)
{
	const struct node_silence *silence = &node->silence;

	if (!silence->terminated_ms || node->agent.connection ||
	    ms_since(silence->terminated_ms) > SHUTDOWN_MS)
		return false;
	return ms_since(node->agent.hung_up_ms) >= SLURMD_RESTART_MS &&
	       node->verdict.observed != VERDICT_DEAD;
}

static void probe_ended(void *data)
{
	struct probe *probe = data;

	probes--;
	probe->node->silence.probing = false;
	if (probe->result == PROBE_ALIVE) {
		probe->node->silence.alive_ms = now_ms();
		if (!is_shutting_down(probe->node))
			silence_note_life(probe->node);
		probe->node->silence.suspected = false;
	} else if (probe->result == PROBE_FAILED) {
		log_sparingly("cannot probe %s at %s", probe->node->name, probe->address);
		probe->node->silence.probed_ms = 0;
		probe->node->silence.expected_ms = now_ms();
		probe->node->silence.suspected = false;
		take_out_withdraw(probe->node, VERDICT_DEAD);
	}
	free(probe->address);
	free(probe);
}

static void start_probe(struct node *node)
{
	struct probe *probe = alloc_array(1, sizeof(*probe));

	*probe = (struct probe){
		node, alloc_string(node->slurm.address ? node->slurm.address : node->name),
		node->slurm.port, PROBE_FAILED};
	node->silence.probing = workers_spawn(run_probe, probe_ended, probe);
	if (!node->silence.probing) {
		free(probe->address);
		free(probe);
		return;
	}
	probes++;
	node->silence.probed_ms = now_ms();
}

static bool should_answer(const struct node *node)
{
	uint32_t base = node->slurm.state & NODE_STATE_BASE;
	bool has_registered =
		base == NODE_STATE_IDLE || base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
	/* A slurmctld that has restarted calls each node UNKNOWN until it hears from it. */
	bool is_missed = base == NODE_STATE_UNKNOWN &&
			 (node->slurm.job_count || now_ms() < node->silence.missed_until_ms);

	return node->slurm.known && node->slurm.rack >= 0 &&
	       !(node->slurm.state & NOT_EXPECTED_TO_ANSWER) && (has_registered || is_missed) &&
	       /* Whoever drained an idle node may well be switching it off. */
	       (!node_is_out(node) || node->slurm.job_count);
}

static int64_t last_sign_ms(const struct node *node)
{
	if (node->agent.heard_ms > node->silence.expected_ms)
		return node->agent.heard_ms;
	return node->silence.expected_ms;
}

static bool is_overdue(const struct node *node)
{
	int64_t since_ms = last_sign_ms(node);

	if (node->silence.suspected)
		return true;
	if (node->agent.hung_up_ms > since_ms)
		since_ms = node->agent.hung_up_ms + HUNG_UP_GRACE_MS;
	if (node->silence.alive_ms > since_ms)
		since_ms = node->silence.alive_ms + ALIVE_FOR_MS;
	return ms_since(since_ms) >= (int64_t)world_policy()->dead_after_s * 1000;
}

/* It may only be cut off, and then its steps run on until it has noticed. */
static bool has_had_time_to_pause(const struct node *node)
{
	const struct fault_policy *policy = world_policy();

	return !policy->pause_cut_off ||
	       ms_since(last_sign_ms(node)) >= (int64_t)policy->dead_after_s * 1000 + PAUSE_MS;
}

static void declare_dead(struct node *node)
{
	int64_t silent_ms = ms_since(last_sign_ms(node));
	char evidence[REASON_SIZE];

	if (node->verdict.observed == VERDICT_DEAD)
		return;
	snprintf(evidence, sizeof(evidence), "no heartbeat for %d s, and slurmd does not answer",
		 (int)(silent_ms / 1000));
	take_out_undated(node, (struct charge){VERDICT_DEAD, CAUSE(CAUSE_SILENT), evidence},
			 now_wall_ms() - silent_ms);
}

static void watch(struct node *node)
{
	struct node_silence *silence = &node->silence;
	bool unanswered =
		silence->probed_ms > last_sign_ms(node) && silence->probed_ms > silence->alive_ms;

	if (!silence->expected_ms || !should_answer(node)) {
		silence->expected_ms = now_ms();
		silence->suspected = false;
	} else if (is_shutting_down(node)) {
		take_out_node(node,
			      (struct charge){VERDICT_DEAD, CAUSE(CAUSE_SHUTDOWN),
					      "it is shutting down: slurmd has stopped, and its "
					      "tasks got SIGTERM"},
			      now_wall_ms() - ms_since(silence->terminated_ms));
	} else if (unanswered && ms_since(silence->probed_ms) >= PROBE_MS) {
		if (has_had_time_to_pause(node))
			declare_dead(node);
	} else if (!unanswered && !silence->probing && probes < MAX_PROBES && is_overdue(node)) {
		start_probe(node);
	}
}

void silence_tick(void)
{
	/* While srackd itself stood still, it could hear nothing. */
	bool stood_still = ms_since(last_tick_ms) > PROBE_MS / 2;

	for (uint32_t i = 0; i < node_count(); i++) {
		if (stood_still)
			node_at(i)->silence.expected_ms = now_ms();
		watch(node_at(i));
	}
	last_tick_ms = now_ms();
}

void silence_suspect(struct node *node)
{
	node->silence.suspected = true;
}

void silence_miss(struct node *node)
{
	node->silence.missed_until_ms = now_ms() + PROBE_MS;
}

void silence_note_life(struct node *node)
{
	node->silence.suspected = false;
	take_out_withdraw(node, VERDICT_DEAD);
}

void silence_note_termination(struct node *node)
{
	node->silence.terminated_ms = now_ms();
}
