#include "tools/srackd/slurmctld/poll.h"

#include <stdlib.h>
#include <string.h>

#include "tools/srackd/model/node.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/primary.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/slurmctld/look.h"

#define POLL_MS 1000
#define RACKS_MS 30000

/* A change of the wall clock beyond this is a step. Everything is loaded this often anyway. */
#define CLOCK_STEP_MS 20
#define EVERYTHING_MS 30000

/* A job that has ended is followed for this long, even if it is requeued. */
#define ENDED_JOBS_MS 600000

/* The pause between polls, in multiples of the time that the last one took. */
#define PAUSE_FACTOR 10
#define HURRIED_PAUSE_FACTOR 2
#define LONGEST_PAUSE_MS 10000

static struct {
	struct poll_listener listener;
	bool running;
	bool hurried;
	bool racks_wanted;
	bool failing;
	int64_t ended_ms;
	int64_t took_ms;
	time_t nodes_at, jobs_at;
	int64_t everything_ms;
	int64_t clock_lead_ms; /* of the wall clock over the steady one, at the last poll */
} state;

void poll_start(struct poll_listener listener)
{
	memset(&state, 0, sizeof(state));
	state.listener = listener;
}

static void survey(void *look)
{
	look_survey(look);
}

static void ask(void *look)
{
	look_take(look);
}

static void take_failure(void)
{
	state.took_ms = POLL_MS / HURRIED_PAUSE_FACTOR;
	/* A restarted controller may have gone back in time. */
	state.nodes_at = state.jobs_at = 0;
	state.hurried = state.racks_wanted = true;
}

static void take_news(const struct look *look)
{
	state.took_ms = ms_since(look->began_ms) - look->waited_ms;
	if (look->nodes) {
		nodes_take_states(look->nodes);
		state.nodes_at = look->nodes->last_update;
	}
	if (look->racks.cluster) {
		world_set_racks(look->racks, look->began_ms);
		nodes_take_racks(look->racks.cluster);
		state.listener.racks(look->racks.cluster);
	}
	if (look->priorities)
		world_set_partitions(look->partitions, look->priorities);
	world_note_poll(look->began_ms);
	if (look->jobs) {
		state.listener.jobs(look->jobs);
		state.jobs_at = look->jobs->last_update;
	}
}

static void take_answer(void *data)
{
	struct look *look = data;
	bool failed = look->diag.error[0] != '\0';

	if (!look->in_charge)
		primary_stand_down();
	if (failed != state.failing)
		log_line("%s", failed ? look->diag.error : "slurmctld answers again");
	state.failing = failed;
	state.running = false;
	state.ended_ms = now_ms();
	if (failed)
		take_failure();
	else
		take_news(look);
	look_end(look);
	free(look->job_ids);
	free(look);
}

/*
 * What is loaded takes its turn among the requests, so it is never older than a drain or requeue
 * that has been taken in. Only the survey, which a long queue makes slow, runs beside them.
 */
static void take_survey(void *look)
{
	const struct ledger *ledger = journal_ledger();

	for (uint32_t i = 0; i < ledger->count; i++) {
		const struct ledger_job *job = ledger->jobs[i];

		if (!job->finished || now_wall_ms() - job->ended_ms < ENDED_JOBS_MS)
			look_add_job(look, job->id);
	}
	workers_queue(ask, take_answer, look);
}

static bool is_due(void)
{
	int64_t waited_ms = ms_since(state.ended_ms);

	if (waited_ms >= LONGEST_PAUSE_MS)
		return true;
	if (state.hurried)
		return waited_ms >= state.took_ms * HURRIED_PAUSE_FACTOR;
	return waited_ms >= POLL_MS && waited_ms >= state.took_ms * PAUSE_FACTOR;
}

/*
 * slurmctld dates its changes by the wall clock, which is this host's too. Once that has stepped
 * back, they seem older than the last answer, and slurmctld says that there are none.
 */
static void distrust_old_dates(void)
{
	int64_t lead_ms = now_wall_ms() - now_ms();

	if (lead_ms < state.clock_lead_ms - CLOCK_STEP_MS ||
	    ms_since(state.everything_ms) >= EVERYTHING_MS) {
		state.nodes_at = state.jobs_at = 0;
		state.everything_ms = now_ms();
	}
	state.clock_lead_ms = lead_ms;
}

void poll_tick(void)
{
	if (state.running || !is_due())
		return;

	struct look *look = alloc_array(1, sizeof(*look));

	distrust_old_dates();
	look->nodes_since = state.nodes_at;
	look->jobs_since = state.jobs_at;
	look->wants_racks = state.racks_wanted || !world_racks()->cluster ||
			    ms_since(world_racks_ms()) > RACKS_MS;
	state.running = true;
	state.hurried = state.racks_wanted = false;
	if (!workers_spawn(survey, take_survey, look))
		workers_queue(survey, take_survey, look);
}

void poll_soon(void)
{
	state.hurried = true;
}

void poll_racks_soon(void)
{
	state.racks_wanted = true;
}
