#include "tools/srackd/slurmctld/poll.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/primary.h"
#include "tools/srackd/runtime/workers.h"

#define POLL_MS 1000
#define RACKS_MS 30000

/* The pause between polls, in multiples of the time that the last one took. */
#define PAUSE_FACTOR 10
#define HURRIED_PAUSE_FACTOR 2
#define LONGEST_PAUSE_MS 10000

struct answer {
	int64_t began_ms;
	bool wants_racks;
	bool in_charge;
	time_t nodes_at, jobs_at;
	node_info_msg_t *nodes; /* NULL: no change */
	job_info_msg_t *jobs;
	struct live_racks racks;
	struct priorities *priorities;
	struct diag diag;
};

static struct {
	struct poll_listener listener;
	bool running;
	bool hurried;
	bool racks_wanted;
	bool failing;
	int64_t ended_ms;
	int64_t took_ms;
	time_t nodes_at, jobs_at;
} state;

static bool loaded(int result, struct diag *diag)
{
	return result == SLURM_SUCCESS || errno == SLURM_NO_CHANGE_IN_DATA ||
	       diag_fail(diag, "cannot ask slurmctld: %s", slurm_strerror(errno));
}

/* Nodes come second: a job that has just ended is then seen with the node that ended it. */
static void ask(void *data)
{
	struct answer *answer = data;

	answer->began_ms = monotonic_ms();
	answer->in_charge = primary_is_local(true);
	if (loaded(slurm_load_jobs(answer->jobs_at, &answer->jobs,
				   SHOW_ALL | SHOW_LOCAL | SHOW_DETAIL),
		   &answer->diag) &&
	    loaded(slurm_load_node(answer->nodes_at, &answer->nodes, SHOW_ALL | SHOW_LOCAL),
		   &answer->diag) &&
	    answer->wants_racks)
		live_racks_load(&answer->racks, &answer->diag);
	if (!answer->diag.error[0] && (answer->jobs || answer->wants_racks))
		answer->priorities = priorities_load();
}

static void take_nodes(const node_info_msg_t *nodes)
{
	for (uint32_t i = 0; i < world.node_count; i++)
		world.nodes[i]->in_slurm = false;
	for (const node_info_t *info = nodes->node_array;
	     info < nodes->node_array + nodes->record_count; info++) {
		if (!info->name)
			continue;

		struct node *node = node_find_or_add(info->name);

		node->in_slurm = true;
		node->slurm_index = (uint32_t)(info - nodes->node_array);
		node->state = info->node_state;
		node->reason_time = info->reason_time;
		node->port = info->port;
		alloc_replace(&node->reason, info->reason);
		alloc_replace(&node->address, info->node_addr);
	}
	state.nodes_at = nodes->last_update;
}

static void take_racks(struct answer *answer)
{
	const struct cluster *cluster = answer->racks.cluster;

	live_racks_clear(&world.racks);
	world.racks = answer->racks;
	world.racks_ms = answer->began_ms;
	for (uint32_t i = 0; i < world.node_count; i++)
		world.nodes[i]->rack = -1;
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		for (uint32_t n = 0; n < cluster->racks[r].node_count; n++)
			node_find_or_add(cluster->nodes.name[cluster->racks[r].first_node + n])
				->rack = (int32_t)r;
	}
	state.listener.racks(cluster);
}

static void take_answer(void *data)
{
	struct answer *answer = data;
	bool failed = answer->diag.error[0] != '\0';

	if (!answer->in_charge)
		primary_stand_down();
	if (failed != state.failing)
		log_line("%s", failed ? answer->diag.error : "slurmctld answers again");
	state.failing = failed;
	state.running = false;
	state.ended_ms = now_ms();
	state.took_ms = failed ? POLL_MS / HURRIED_PAUSE_FACTOR : state.ended_ms - answer->began_ms;
	if (failed) {
		/* A restarted controller may have gone back in time. */
		state.nodes_at = state.jobs_at = 0;
		state.hurried = state.racks_wanted = true;
	} else {
		if (answer->nodes)
			take_nodes(answer->nodes);
		if (answer->racks.cluster)
			take_racks(answer);
		if (answer->priorities) {
			priorities_destroy(world.priorities);
			world.priorities = answer->priorities;
		}
		world.polled_ms = answer->began_ms;
		if (answer->jobs) {
			state.listener.jobs(answer->jobs);
			state.jobs_at = answer->jobs->last_update;
		}
	}
	slurm_free_node_info_msg(answer->nodes);
	slurm_free_job_info_msg(answer->jobs);
	free(answer);
}

void poll_start(struct poll_listener listener)
{
	state.listener = listener;
}

void poll_tick(void)
{
	int64_t pause_ms = state.took_ms * (state.hurried ? HURRIED_PAUSE_FACTOR : PAUSE_FACTOR);
	int64_t waited_ms = ms_since(state.ended_ms);

	if (state.running || (waited_ms < pause_ms && waited_ms < LONGEST_PAUSE_MS) ||
	    (!state.hurried && waited_ms < POLL_MS))
		return;

	struct answer *answer = alloc_array(1, sizeof(*answer));

	answer->nodes_at = state.nodes_at;
	answer->jobs_at = state.jobs_at;
	answer->wants_racks =
		state.racks_wanted || !world.racks.cluster || ms_since(world.racks_ms) > RACKS_MS;
	state.running = true;
	state.hurried = state.racks_wanted = false;
	workers_queue(ask, take_answer, answer);
}

void poll_soon(void)
{
	state.hurried = true;
}

void poll_racks_soon(void)
{
	state.racks_wanted = true;
}
