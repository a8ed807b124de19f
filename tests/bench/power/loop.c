#include "tests/bench/power/loop.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define NOISE 0.02

/* A cap in force, and one on its way. */
struct run {
	struct dim_job dim;
	double cap_w, next_cap_w;
	double draw_w;
};

struct loop *loop_create(const struct site *site, const struct workload *workload,
			 const double *limits_w, uint64_t seed)
{
	struct loop *loop = alloc_array(1, sizeof(*loop));

	*loop = (struct loop){
		.site = site,
		.workload = workload,
		.random = seed,
		.capping = limits_w != NULL,
		.runs = alloc_array(workload->count, sizeof(struct run)),
		.filters = alloc_array(site->device_count, sizeof(struct meter_filter)),
		.rest_w = alloc_array(site->device_count, sizeof(double)),
		.loads_w = alloc_array(site->device_count, sizeof(double)),
		.dimmer =
			{
				.policy = DIM_DEFAULT_POLICY,
				.devices =
					alloc_array(site->device_count, sizeof(struct dim_device)),
				.device_count = site->device_count,
				.jobs = alloc_array(workload->count, sizeof(struct dim_job *)),
			},
	};
	for (uint32_t d = 0; d < site->device_count; d++)
		loop->dimmer.devices[d] = (struct dim_device){
			.parent = site->parents[d], .limit_w = limits_w ? limits_w[d] : 0};
	return loop;
}

void loop_destroy(struct loop *loop)
{
	for (uint32_t j = 0; j < loop->workload->count; j++)
		free(loop->runs[j].dim.loads);
	free(loop->dimmer.jobs);
	free(loop->dimmer.devices);
	free(loop->loads_w);
	free(loop->rest_w);
	free(loop->filters);
	free(loop->runs);
	free(loop);
}

static void start_run(const struct loop *loop, const struct job *job, struct run *run)
{
	run->dim = (struct dim_job){
		.gpus = job_gpus(job),
		.top_w = GPU_TOP_W,
		.min_w = GPU_MIN_W,
		.ceiling_w = DIM_NO_CAP,
		.cap_w = DIM_NO_CAP,
		.loads = alloc_array(job->racks, sizeof(struct dim_load)),
		.load_count = job->racks,
		.ramping = job->start_s > 0,
	};
	run->cap_w = run->next_cap_w = GPU_TOP_W;
	for (uint32_t r = 0; r < job->racks; r++)
		run->dim.loads[r].device = loop->site->rack_devices[job->first_rack + r];
}

/* A sum of `nodes` readings, each with its own error. */
static double noisy(struct loop *loop, double watts, uint32_t nodes)
{
	return watts * (1 + NOISE * random_normal(&loop->random) / sqrt(nodes));
}

static void read_nodes(struct loop *loop, const struct run *run, struct dim_load *load,
		       uint32_t nodes)
{
	dim_load_reset(load);
	for (uint32_t n = 0; n < nodes; n++) {
		float draw_w = (float)noisy(loop, run->draw_w, 1);

		for (int g = 0; g < NODE_GPUS; g++)
			dim_load_add(load, draw_w,
				     dim_want_w(draw_w, (float)run->cap_w, GPU_TOP_W));
	}
}

/* The dimmer gets the second that has just ended; what it decides holds from the one after next. */
static void decide(struct loop *loop, uint32_t second)
{
	const struct site *site = loop->site;
	struct dimmer *dimmer = &loop->dimmer;
	double *estimates_w = alloc_array(site->device_count, sizeof(*estimates_w));

	for (uint32_t d = 0; d < site->device_count; d++)
		estimates_w[d] = dimmer->devices[d].rest_w =
			noisy(loop, loop->rest_w[d], RACK_NODES);
	dimmer->job_count = 0;
	for (uint32_t j = 0; j < loop->workload->count; j++) {
		struct run *run = &loop->runs[j];

		if (!job_runs(&loop->workload->jobs[j], second))
			continue;
		for (uint32_t s = 0; s < run->dim.load_count; s++) {
			read_nodes(loop, run, &run->dim.loads[s],
				   loop->workload->jobs[j].nodes_a_rack);
			estimates_w[run->dim.loads[s].device] += run->dim.loads[s].total_draw_w;
		}
		run->dim.group = dimmer->job_count;
		dimmer->jobs[dimmer->job_count++] = &run->dim;
	}
	site_sum_up(site, estimates_w);
	for (uint32_t d = 0; d < site->device_count; d++) {
		if (!site->is_panel[d])
			continue;
		meter_take_reading(&loop->filters[d], noisy(loop, loop->loads_w[d], 1),
				   estimates_w[d]);
		dimmer->devices[d].rest_w +=
			meter_correction_w(&loop->filters[d], true, estimates_w[d]);
	}
	dimmer_step(dimmer);
	free(estimates_w);
}

double loop_run_second(struct loop *loop, uint32_t second)
{
	const struct site *site = loop->site;
	double progress = 0;

	memset(loop->loads_w, 0, site->device_count * sizeof(double));
	for (uint32_t r = 0; r < site->rack_count; r++)
		loop->rest_w[site->rack_devices[r]] = RACK_NODES * IDLE_NODE_W;
	for (uint32_t j = 0; j < loop->workload->count; j++) {
		const struct job *job = &loop->workload->jobs[j];
		struct run *run = &loop->runs[j];

		if (!job_runs(job, second))
			continue;
		if (!run->dim.loads) {
			start_run(loop, job, run);
		} else {
			run->cap_w = run->next_cap_w;
			run->next_cap_w = fmax(fmin(run->dim.cap_w, GPU_TOP_W), GPU_MIN_W);
		}

		struct demand demand = job_demand(job, second);

		run->draw_w = fmin(demand.watts, run->cap_w);
		progress += job_progress(job, demand, run->cap_w);
		for (uint32_t r = 0; r < job->racks; r++) {
			uint32_t d = site->rack_devices[job->first_rack + r];

			loop->rest_w[d] += job->nodes_a_rack * (BUSY_NODE_REST_W - IDLE_NODE_W);
			loop->loads_w[d] += job->nodes_a_rack * NODE_GPUS * run->draw_w;
		}
	}
	for (uint32_t d = 0; d < site->device_count; d++)
		loop->loads_w[d] += loop->rest_w[d];
	site_sum_up(site, loop->loads_w);
	if (loop->capping)
		decide(loop, second);
	return progress;
}
