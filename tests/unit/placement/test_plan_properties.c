/* The planner against brute force: every set of nodes of a small random cluster is tried. */
#include <stdio.h>

#include "common/placement/replan.h"
#include "tests/unit/fixture.h"

#define ROUNDS 1500
#define MOST_NODES 12
#define NEVER UINT32_MAX

struct world {
	struct cluster *cluster;
	uint8_t flags[MOST_NODES];
	uint64_t weights[MOST_NODES];
	struct plan_request request;
	uint32_t offered, required, in_use, eligible, previous; /* sets of nodes, as bits */
};

struct spread {
	uint32_t fabrics, racks, group;
};

static uint32_t size_of(uint32_t set)
{
	return (uint32_t)__builtin_popcount(set);
}

static uint32_t nodes_of(const struct rack *rack)
{
	return ((1U << rack->node_count) - 1) << rack->first_node;
}

static uint32_t set_of(const struct world *w, const bool *chosen)
{
	uint32_t set = 0;

	for (uint32_t n = 0; n < w->cluster->nodes.count; n++)
		set |= (uint32_t)chosen[n] << n;
	return set;
}

static struct cluster *random_cluster(uint64_t *seed)
{
	static const char *const sizes[] = {"1", "1,2", "1,2,4", "1,4"};
	char topology[512], config[512];
	int t = 0, c = snprintf(config, sizeof(config), "ReserveRacks=%u\n", random_below(seed, 2));
	uint32_t fabrics = 1 + random_below(seed, 3);

	for (uint32_t r = 0, n = 0, size; n + (size = 2 + random_below(seed, 3)) <= MOST_NODES;
	     r++, n += size) {
		t += snprintf(topology + t, sizeof(topology) - t, "BlockName=r%u Nodes=n[%u-%u]\n",
			      r, n, n + size - 1);
		c += snprintf(config + c, sizeof(config) - c,
			      "RackName=r%u SliceNodes=%u\nFabricName=f%u Racks=r%u\n", r,
			      size - random_below(seed, 2), random_below(seed, fabrics), r);
	}
	snprintf(topology + t, sizeof(topology) - t, "BlockSizes=%s", sizes[random_below(seed, 4)]);
	return load(topology, config);
}

static struct world random_world(uint64_t *seed)
{
	struct world w = {.cluster = random_cluster(seed)};
	uint32_t busy = random_below(seed, 4), required = random_below(seed, 3) ? 0 : 2;

	cr_assert(w.cluster, "%s", load_diag.error);
	for (uint32_t n = 0; n < w.cluster->nodes.count; n++) {
		bool in_use = random_below(seed, 10) < busy, eligible = random_below(seed, 12);
		bool offered =
			eligible && (in_use ? random_below(seed, 2) : random_below(seed, 10));
		bool wanted = offered && random_below(seed, 10) < required;
		uint32_t bit = 1U << n;

		w.flags[n] = NODE_IN_PARTITION | in_use * NODE_IN_USE | eligible * NODE_ELIGIBLE |
			     offered * NODE_OFFERED | wanted * NODE_REQUIRED;
		w.weights[n] = random_below(seed, 2);
		w.in_use |= in_use * bit;
		w.eligible |= eligible * bit;
		w.offered |= offered * bit;
		w.required |= wanted * bit;
	}
	w.request.segment = random_below(seed, 2) ? 0 : 1 + random_below(seed, 3);
	w.request.min_nodes = w.request.max_nodes = 1 + random_below(seed, 7);
	w.request.full_rack = random_below(seed, 5) == 0;
	return w;
}

static bool fits_racks(const struct world *w, uint32_t set, uint32_t in_use)
{
	for (uint32_t r = 0; r < w->cluster->rack_count; r++) {
		const struct rack *rack = &w->cluster->racks[r];
		uint32_t here = set & nodes_of(rack), busy = in_use & nodes_of(rack);

		if (here & ~busy && !w->request.full_rack &&
		    size_of(here | busy) > rack->slice_nodes)
			return false;
		if (w->request.segment && size_of(here) % w->request.segment)
			return false;
	}
	return true;
}

static bool leaves_reserve(const struct world *w, uint32_t set, uint32_t in_use)
{
	for (uint32_t p = 0; p < w->cluster->pool_count; p++) {
		uint32_t before = 0, after = 0;

		for (uint32_t r = 0; r < w->cluster->rack_count; r++) {
			const struct rack *rack = &w->cluster->racks[r];

			before += rack->pool == p && in_use & nodes_of(rack);
			after += rack->pool == p && (in_use | set) & nodes_of(rack);
		}
		if (after > before &&
		    after + w->cluster->pools[p].reserve_racks > w->cluster->pools[p].rack_count)
			return false;
	}
	return true;
}

static bool is_legal(const struct world *w, uint32_t set, uint32_t among, uint32_t in_use)
{
	return !(set & ~among) && !(w->required & ~set) && fits_racks(w, set, in_use) &&
	       leaves_reserve(w, set, in_use);
}

static struct spread spread_of(const struct world *w, uint32_t set)
{
	uint32_t fabrics = 0, racks = 0, group = NEVER;

	for (uint32_t r = 0; r < w->cluster->rack_count; r++) {
		if (set & nodes_of(&w->cluster->racks[r])) {
			fabrics |= 1U << w->cluster->racks[r].fabric;
			racks |= 1U << r;
		}
	}
	for (uint32_t level = w->cluster->level_count; level-- > 0;) {
		uint32_t size = w->cluster->level_blocks[level];

		if (__builtin_ctz(racks) / size == (31 - __builtin_clz(racks)) / size)
			group = size;
	}
	if (w->request.segment)
		return (struct spread){size_of(fabrics), 0, 0};
	return (struct spread){size_of(fabrics), size_of(racks),
			       size_of(fabrics) > 1 ? NEVER : group};
}

static bool is_within(struct spread a, struct spread limit)
{
	return a.fabrics <= limit.fabrics && a.racks <= limit.racks && a.group <= limit.group;
}

static bool is_tighter(struct spread a, struct spread b)
{
	if (a.fabrics != b.fabrics)
		return a.fabrics < b.fabrics;
	if (a.racks != b.racks)
		return a.racks < b.racks;
	return a.group < b.group;
}

static struct spread tightest_when_empty(const struct world *w, uint32_t nodes)
{
	struct spread best = {NEVER, NEVER, NEVER};

	for (uint32_t set = 1; set < 1U << w->cluster->nodes.count; set++) {
		if (size_of(set) != nodes || !is_legal(w, set, w->eligible, 0))
			continue;

		struct spread s = spread_of(w, set);

		if (is_tighter(s, best))
			best = s;
	}
	return best;
}

static bool can_start(const struct world *w, uint32_t nodes, struct spread limit)
{
	for (uint32_t set = 1; limit.fabrics != NEVER && set < 1U << w->cluster->nodes.count;
	     set++) {
		if (size_of(set) == nodes && is_legal(w, set, w->offered, w->in_use) &&
		    is_within(spread_of(w, set), limit))
			return true;
	}
	return false;
}

/* Returns the number of nodes that the planner placed. */
static uint32_t check_plan(const struct world *w, int round)
{
	bool *chosen = nothing_chosen(w->cluster);
	uint32_t nodes =
		plan_job(w->cluster, (struct node_view){w->flags, w->weights}, &w->request, chosen);
	uint32_t set = set_of(w, chosen);

	cr_assert_eq(size_of(set), nodes, "round %d", round);
	cr_assert(!nodes || (nodes >= w->request.min_nodes && nodes <= w->request.max_nodes));
	cr_assert(!nodes || is_legal(w, set, w->offered, w->in_use), "round %d: illegal", round);
	cr_assert(!nodes || is_within(spread_of(w, set), tightest_when_empty(w, nodes)),
		  "round %d: too spread", round);
	for (uint32_t more = nodes ? nodes + 1 : w->request.min_nodes; more <= w->request.max_nodes;
	     more++)
		cr_assert_not(can_start(w, more, tightest_when_empty(w, more)),
			      "round %d: %u nodes fit, and it placed %u", round, more, nodes);
	return nodes;
}

Test(properties, a_job_starts_exactly_when_some_legal_placement_has_its_shape)
{
	uint64_t seed = 72;
	int started = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct world w = random_world(&seed);

		started += check_plan(&w, round) > 0;
	}
	cr_assert(started > ROUNDS / 5 && started < ROUNDS * 4 / 5, "%d started", started);
}

Test(properties, a_range_gets_the_most_nodes_that_could_start)
{
	uint64_t seed = 64;

	for (int round = 0; round < ROUNDS; round++) {
		struct world w = random_world(&seed);

		w.request.max_nodes += random_below(&seed, 6);
		check_plan(&w, round);
	}
}

/* Runs a job with segments, then takes some of its nodes away. False if it could not start. */
static bool run_and_break(struct world *w, uint64_t *seed)
{
	bool *chosen = nothing_chosen(w->cluster);

	w->request.segment = 1 + random_below(seed, 2);
	w->request.min_nodes = w->request.max_nodes =
		w->request.segment * (1 + random_below(seed, 3));
	if (!plan_job(w->cluster, (struct node_view){w->flags, NULL}, &w->request, chosen))
		return false;
	w->previous = set_of(w, chosen);
	for (uint32_t n = 0; n < w->cluster->nodes.count; n++) {
		w->flags[n] = (w->flags[n] & ~NODE_REQUIRED) | (chosen[n] ? NODE_PREVIOUS : 0);
		if (chosen[n] && random_below(seed, 3) == 0) {
			w->flags[n] &= ~NODE_OFFERED;
			w->offered &= ~(1U << n);
		}
	}
	return true;
}

Test(properties, a_failover_keeps_the_most_nodes_that_any_legal_placement_would)
{
	uint64_t seed = 8;
	int mended = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct world w = random_world(&seed);
		int most_kept = -1;

		if (!run_and_break(&w, &seed))
			continue;
		for (uint32_t set = 1; set < 1U << w.cluster->nodes.count; set++) {
			if (size_of(set) == size_of(w.previous) && !(set & ~w.offered) &&
			    fits_racks(&w, set, w.in_use) &&
			    (int)size_of(set & w.previous) > most_kept)
				most_kept = (int)size_of(set & w.previous);
		}

		bool *chosen = nothing_chosen(w.cluster);
		bool whole = replan_job(w.cluster, (struct node_view){w.flags, w.weights},
					&w.request, chosen);
		uint32_t set = set_of(&w, chosen);

		cr_assert_eq(whole, most_kept >= 0, "round %d", round);
		if (!whole)
			continue;
		mended++;
		cr_assert(size_of(set) == size_of(w.previous) && !(set & ~w.offered) &&
				  fits_racks(&w, set, w.in_use),
			  "round %d: illegal", round);
		cr_assert_eq((int)size_of(set & w.previous), most_kept, "round %d", round);
	}
	cr_assert(mended > ROUNDS / 10, "%d mended", mended);
}
