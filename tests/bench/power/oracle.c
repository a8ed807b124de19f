#include "tests/bench/power/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define ITERATIONS 600
#define FIRST_STEP 1.6
#define STEP_DECAY 0.995

/* The draw at which a GPU's speed, less the price of its power, is best; it is at a corner. */
static double best_draw_w(struct demand demand, double price, double *worth)
{
	double draw_w = GPU_MIN_W;

	*worth = (demand.computing ? speed_at(draw_w / demand.watts) : 0) - price * draw_w;
	for (int p = 1; demand.computing && p < CURVE_POINTS; p++) {
		double trial_w = speed_curve[p].share * demand.watts;

		if (trial_w > GPU_MIN_W && speed_curve[p].speed - price * trial_w > *worth) {
			*worth = speed_curve[p].speed - price * trial_w;
			draw_w = trial_w;
		}
	}
	return draw_w;
}

/* The bound that these prices give, and the GPUs' load on each device if the jobs paid them. */
static double bound_at(const struct oracle *oracle, const double *prices, uint32_t second,
		       double *loads_w)
{
	const struct site *site = oracle->site;
	double *paths = alloc_array(site->device_count, sizeof(*paths)), bound = 0;

	for (uint32_t d = 0; d < site->device_count; d++) {
		paths[d] = prices[d] + (d ? paths[site->parents[d]] : 0);
		bound += prices[d] * oracle->room_w[d];
		loads_w[d] = 0;
	}
	for (uint32_t j = 0; j < oracle->job_count; j++) {
		const struct job *job = oracle->jobs[j];
		const uint32_t *devices = site->rack_devices + job->first_rack;
		double price = 0, worth = 0;

		for (uint32_t r = 0; r < job->racks; r++)
			price += paths[devices[r]] / job->racks;

		double draw_w = best_draw_w(job_demand(job, second), price, &worth);

		bound += job_gpus(job) * worth;
		for (uint32_t r = 0; r < job->racks; r++)
			loads_w[devices[r]] += draw_w * job->nodes_a_rack * NODE_GPUS;
	}
	site_sum_up(site, loads_w);
	free(paths);
	return bound;
}

double oracle_bound(const struct oracle *oracle, uint32_t second)
{
	uint32_t count = oracle->site->device_count;
	double *prices = alloc_array(count, sizeof(*prices)),
	       *loads_w = alloc_array(count, sizeof(*loads_w));
	double best = INFINITY;

	for (int i = 0; i < ITERATIONS; i++) {
		double step = FIRST_STEP / GPU_TOP_W * pow(STEP_DECAY, i);

		best = fmin(best, bound_at(oracle, prices, second, loads_w));
		for (uint32_t d = 0; d < count; d++)
			prices[d] = fmax(prices[d] + step * (loads_w[d] - oracle->room_w[d]) /
							     oracle->limits_w[d],
					 0);
	}
	free(loads_w);
	free(prices);
	return best;
}
