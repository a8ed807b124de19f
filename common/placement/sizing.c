#include "common/placement/sizing.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

#define MAX_GROWTH_STEPS 64

struct sizing {
	const struct cluster *cluster;
	struct node_view view;
	const struct sized_request *request;
	struct amount best; /* the most that one offered node gives */
};

static uint32_t nodes_to_supply(uint32_t need, uint32_t per_node)
{
	if (!need)
		return 0;
	if (!per_node)
		return UINT32_MAX;
	return divide_up(need, per_node);
}

/* How many nodes like the best one make up `need`; UINT32_MAX if none do. */
static uint32_t nodes_for(struct amount need, struct amount best)
{
	return max_u32(nodes_to_supply(need.cpus, best.cpus),
		       nodes_to_supply(need.gpus, best.gpus));
}

/* Plans on the nodes that each supply an even share. Sets `left_out` if some do not. */
static uint32_t plan_on_even_shares(const struct sizing *sizing, const struct plan_request *plan,
				    bool *chosen, bool *left_out)
{
	const struct sized_request *request = sizing->request;
	uint32_t count = sizing->cluster->nodes.count;
	uint32_t cpus = divide_up(request->total.cpus, plan->min_nodes);
	uint32_t gpus = divide_up(request->total.gpus, plan->min_nodes);
	uint8_t *flags = alloc_array(count, sizeof(*flags));

	for (uint32_t n = 0; n < count; n++) {
		flags[n] = sizing->view.flags[n];
		if (flags[n] & NODE_OFFERED && (request->node_resources[n].cpus < cpus ||
						request->node_resources[n].gpus < gpus)) {
			flags[n] &= ~NODE_OFFERED;
			/* A node that is too small when idle is too small on an empty cluster. */
			if (!(flags[n] & NODE_IN_USE))
				flags[n] &= ~NODE_ELIGIBLE;
			*left_out = true;
		}
	}

	uint32_t nodes = plan_job(sizing->cluster, (struct node_view){flags, sizing->view.weights},
				  plan, chosen);

	free(flags);
	return nodes;
}

static struct amount shortfall(const struct sizing *sizing, const bool *chosen)
{
	struct amount need = sizing->request->total;

	for (uint32_t n = 0; n < sizing->cluster->nodes.count; n++) {
		if (chosen[n]) {
			need.cpus = minus_u32(need.cpus, sizing->request->node_resources[n].cpus);
			need.gpus = minus_u32(need.gpus, sizing->request->node_resources[n].gpus);
		}
	}
	return need;
}

/* Takes the largest nodes first, and more of them until the totals are met. */
static uint32_t plan_on_uneven_nodes(const struct sizing *sizing, struct plan_request plan,
				     bool *chosen)
{
	const struct sized_request *request = sizing->request;
	uint32_t count = sizing->cluster->nodes.count, unit = max_u32(plan.segment, 1), nodes = 0;
	uint64_t *weights = alloc_array(count, sizeof(*weights));

	for (uint32_t n = 0; n < count; n++) {
		weights[n] = UINT64_MAX - request->node_resources[n].cpus;
		if (request->total.gpus)
			weights[n] -= (uint64_t)request->node_resources[n].gpus << 32;
	}
	for (int step = 0; step < MAX_GROWTH_STEPS && plan.min_nodes <= request->node_limit;
	     step++) {
		nodes = plan_job(sizing->cluster, (struct node_view){sizing->view.flags, weights},
				 &plan, chosen);
		if (!nodes)
			break;

		uint32_t more = nodes_for(shortfall(sizing, chosen), sizing->best);

		if (!more)
			break;
		memset(chosen, 0, count * sizeof(*chosen));
		if (!plan.shape_nodes)
			plan.shape_nodes = nodes;
		plan.min_nodes = plan.max_nodes = nodes + divide_up(more, unit) * unit;
		nodes = 0;
	}
	free(weights);
	return nodes;
}

uint32_t sizing_plan_job(const struct cluster *cluster, struct node_view view,
			 const struct sized_request *request, bool *chosen)
{
	struct sizing sizing = {.cluster = cluster, .view = view, .request = request};
	struct plan_request plan = request->plan;

	for (uint32_t n = 0; n < cluster->nodes.count; n++) {
		if (view.flags[n] & NODE_OFFERED) {
			sizing.best.cpus =
				max_u32(sizing.best.cpus, request->node_resources[n].cpus);
			sizing.best.gpus =
				max_u32(sizing.best.gpus, request->node_resources[n].gpus);
		}
	}

	uint32_t needed = nodes_for(request->total, sizing.best);

	if (needed > request->node_limit)
		return 0;
	plan.min_nodes = max_u32(plan.min_nodes, 1);
	/* Leftovers of busy nodes must not stretch the job over more racks than whole nodes would.
	 */
	if (request->only_leftovers && needed > plan.min_nodes)
		plan.shape_nodes = max_u32(plan.min_nodes, plan.segment);
	plan.min_nodes = max_u32(plan.min_nodes, needed);
	plan.max_nodes = max_u32(plan.max_nodes, plan.min_nodes);

	bool left_out = false;
	uint32_t nodes = plan_on_even_shares(&sizing, &plan, chosen, &left_out);

	if (nodes || !left_out)
		return nodes;
	return plan_on_uneven_nodes(&sizing, plan, chosen);
}
