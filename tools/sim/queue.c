#include "tools/sim/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

/* As Slurm's bf_max_job_test. */
#define DEPTH 500
#define REMEMBERED_SIZES 32

/* One pass. Jobs behind the first that waits must end before its start, or keep off its nodes. */
struct pass {
	struct run *run;
	double promised_s;
	bool *promised; /* NULL until a job has had to wait */
	uint32_t failed_gpus[2][REMEMBERED_SIZES];
	uint32_t failed_counts[2];
};

static bool *plan_at(const struct run *run, const struct sim_job *job, const double *free_s,
		     double time_s)
{
	uint8_t *flags = sim_nodes_flags(&run->nodes, &job->occupant);

	for (uint32_t n = 0; n < run->cluster.nodes.count; n++) {
		if (flags[n] & NODE_IN_USE && free_s[n] <= time_s)
			flags[n] = (flags[n] & ~NODE_IN_USE) | NODE_OFFERED;
	}

	bool *chosen = sim_nodes_plan(&run->nodes, flags, &job->occupant);

	free(flags);
	return chosen;
}

/* Finds the earliest end of a job after which this one fits. */
static void promise(struct pass *pass, const struct sim_job *job)
{
	const struct run *run = pass->run;
	uint32_t count = run->cluster.nodes.count, low = 0, high = count;
	double *free_s = alloc_array(count, sizeof(*free_s)),
	       *sorted_s = alloc_array(count, sizeof(*sorted_s));

	for (uint32_t n = 0; n < count; n++) {
		for (uint32_t g = 0; g < run->nodes.node_gpus; g++)
			free_s[n] = fmax(free_s[n], run->jobs[run->nodes.each[n].jobs[g]].end_s);
	}
	qsort(memcpy(sorted_s, free_s, count * sizeof(*free_s)), count, sizeof(*sorted_s),
	      order_doubles);
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		bool *chosen = plan_at(run, job, free_s, sorted_s[middle]);

		if (!chosen) {
			low = middle + 1;
			continue;
		}
		free(pass->promised);
		pass->promised = chosen;
		pass->promised_s = sorted_s[middle];
		high = middle;
	}
	free(sorted_s);
	free(free_s);
}

static bool has_failed(const struct pass *pass, bool keeps_off, uint32_t gpus)
{
	for (uint32_t i = 0; i < pass->failed_counts[keeps_off]; i++) {
		if (pass->failed_gpus[keeps_off][i] == gpus)
			return true;
	}
	return false;
}

static bool try_start(struct pass *pass, struct sim_job *job)
{
	struct run *run = pass->run;
	bool keeps_off = pass->promised && run->now_s + job->progress.left_s > pass->promised_s;

	if (job->eligible_s > run->now_s || has_failed(pass, keeps_off, job->gpus))
		return false;

	uint8_t *flags = sim_nodes_flags(&run->nodes, &job->occupant);

	for (uint32_t n = 0; keeps_off && n < run->cluster.nodes.count; n++) {
		if (pass->promised[n])
			flags[n] = (flags[n] & ~NODE_OFFERED) | NODE_IN_USE;
	}

	bool *chosen = sim_nodes_plan(&run->nodes, flags, &job->occupant), started = chosen != NULL;

	if (started)
		run_start_job(run, job, chosen);
	else if (pass->failed_counts[keeps_off] < REMEMBERED_SIZES)
		pass->failed_gpus[keeps_off][pass->failed_counts[keeps_off]++] = job->gpus;
	if (!started && !pass->promised)
		promise(pass, job);
	free(chosen);
	free(flags);
	return started;
}

void queue_schedule(struct run *run)
{
	struct pass pass = {.run = run};
	uint32_t kept = 0, i = 0;

	for (; i < run->waiting_count && kept < DEPTH; i++) {
		if (!try_start(&pass, &run->jobs[run->waiting[i]]))
			run->waiting[kept++] = run->waiting[i];
	}
	memmove(run->waiting + kept, run->waiting + i,
		(run->waiting_count - i) * sizeof(*run->waiting));
	run->waiting_count -= i - kept;
	free(pass.promised);
}
