/*
 * replay TRACE NODES: plays a job trace through the lab's slurmctld, first come, first served, on a
 * clock of its own: a job starts when slurmctld grants it nodes at once. After every 500th job
 * comes a synthetic one of six hours, with NODES or half as many nodes in segments of 16. Prints
 * the mean wait in hours of those, and of the others.
 */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/number.h"
#include "common/slurm/release.h"
#include "tools/sim/agenda.h"
#include "tools/sim/traces.h"

#define LARGE_EVERY 500
#define LARGE_S (6 * 3600)
#define NODE_GPUS 4
#define SEGMENT 16

struct replay {
	double now_s;
	struct agenda ends;
	double waited_s[2];
	uint32_t jobs[2];
};

/* The job's id, or 0 if it cannot start now. */
static uint32_t start(uint32_t gpus, bool large)
{
	resource_allocation_response_msg_t *answer = NULL;
	job_desc_msg_t job;
	char tres[32];

	snprintf(tres, sizeof(tres), "gres/gpu:%u", min_u32(gpus, NODE_GPUS));
	slurm_init_job_desc_msg(&job);
	job.min_nodes = job.max_nodes = divide_up(gpus, NODE_GPUS);
	job.segment_size = large ? SEGMENT : NO_VAL16;
	job.tres_per_node = tres;
	job.immediate = 1;
	job.name = "replay";
	job.work_dir = "/";
	job.user_id = getuid();
	job.group_id = getgid();

	uint32_t id = slurm_allocate_resources(&job, &answer) == SLURM_SUCCESS && answer &&
				      answer->node_list
			      ? release_allocated_job_id(answer)
			      : 0;

	slurm_free_resource_allocation_response_msg(answer);
	return id;
}

static void end_next(struct replay *replay)
{
	struct event end = agenda_take(&replay->ends);

	replay->now_s = fmax(replay->now_s, end.time_s);
	slurm_kill_job(release_job(end.subject), SIGKILL, 0);
}

static bool play(struct replay *replay, const struct traced_job *job, bool large)
{
	uint32_t id = 0;

	replay->now_s = fmax(replay->now_s, job->submit_s);
	while (agenda_next_s(&replay->ends) <= replay->now_s)
		end_next(replay);
	while (!(id = start(job->gpus, large))) {
		if (!replay->ends.count)
			return false;
		end_next(replay);
	}
	agenda_add(&replay->ends, (struct event){replay->now_s + job->duration_s, .subject = id});
	replay->waited_s[large] += replay->now_s - job->submit_s;
	replay->jobs[large]++;
	return true;
}

int main(int argc, char **argv)
{
	static struct job_trace trace;
	static struct replay replay;
	struct diag diag = {.error = "usage: replay TRACE NODES"};
	uint32_t nodes = 0;
	bool ok = argc == 3 && parse_u32(argv[2], NAMES_MAX, &nodes) &&
		  job_trace_read(argv[1], &trace, &diag);

	slurm_init(NULL);
	for (uint32_t i = 0; ok && i < trace.count; i++) {
		struct traced_job large = {trace.jobs[i].submit_s, LARGE_S,
					   nodes * NODE_GPUS / (1 + i / LARGE_EVERY % 2), 0};

		ok = (play(&replay, &trace.jobs[i], false) &&
		      (i % LARGE_EVERY != LARGE_EVERY - 1 || play(&replay, &large, true))) ||
		     diag_fail(&diag, "job %u does not start on an empty cluster: %s", i,
			       slurm_strerror(errno));
	}
	if (ok)
		printf("%u %.2f %.2f\n", replay.jobs[1], replay.waited_s[1] / 3600 / replay.jobs[1],
		       replay.waited_s[0] / 3600 / replay.jobs[0]);
	else
		fprintf(stderr, "replay: %s\n", diag.error);
	return !ok;
}
