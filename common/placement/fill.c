#include "common/placement/fill.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

struct filling {
	struct candidate *candidates;
	uint32_t count;
	const struct fill_request *request;
	uint32_t unit; /* every rack gives a multiple of this */
	uint32_t *quota;
	uint32_t wanted;
	uint32_t racks;
};

static int first_difference(const int *signs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (signs[i])
			return signs[i];
	}
	return 0;
}

static int largest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int signs[] = {
		compare_u64(a->zone, b->zone),
		compare_u64(b->offer.capacity, a->offer.capacity),
		compare_u64(a->offer.weight, b->offer.weight),
		compare_u64(b->neighbours, a->neighbours),
		compare_u64(b->offer.open, a->offer.open),
		compare_u64(a->offer.rack, b->offer.rack),
	};

	return first_difference(signs, ARRAY_COUNT(signs));
}

static int tightest_first(const void *left, const void *right)
{
	const struct candidate *a = *(struct candidate *const *)left;
	const struct candidate *b = *(struct candidate *const *)right;
	int signs[] = {
		compare_u64(a->offer.weight, b->offer.weight),
		compare_u64(a->offer.capacity, b->offer.capacity),
		compare_u64(b->offer.open, a->offer.open),
		compare_u64(b->neighbours, a->neighbours),
		compare_u64(a->offer.rack, b->offer.rack),
	};

	return first_difference(signs, ARRAY_COUNT(signs));
}

void fill_sort(struct candidate *candidates, uint32_t count)
{
	qsort(candidates, count, sizeof(*candidates), largest_first);
}

static bool in_scope(const struct filling *filling, const struct candidate *candidate)
{
	return !filling->request->in_fabric || filling->request->in_fabric[candidate->fabric];
}

static bool may_add(const struct filling *filling, const struct candidate *candidate)
{
	return !candidate->take && in_scope(filling, candidate) &&
	       candidate->offer.capacity >= filling->unit &&
	       filling->racks < filling->request->max_racks &&
	       (candidate->offer.open || filling->quota[candidate->pool]);
}

static uint32_t most_from(const struct filling *filling, const struct candidate *candidate)
{
	return min_u32(candidate->offer.capacity, filling->request->max_per_rack);
}

/* Takes up to `most` more nodes from a rack, in whole units. */
static void take_from(struct filling *filling, struct candidate *candidate, uint32_t most)
{
	uint32_t nodes = min_u32(most, most_from(filling, candidate) - candidate->take);

	nodes -= nodes % filling->unit;
	if (nodes && !candidate->take) {
		filling->racks++;
		filling->quota[candidate->pool] -= !candidate->offer.open;
	}
	candidate->take += nodes;
	filling->wanted -= nodes;
}

/* Starts afresh with the racks that hold required nodes. False if they cannot all be had. */
static bool take_required(struct filling *filling)
{
	struct candidate *end = filling->candidates + filling->count;

	memcpy(filling->quota, filling->request->quota,
	       filling->request->pool_count * sizeof(*filling->quota));
	filling->wanted = filling->request->nodes;
	filling->racks = 0;
	for (struct candidate *c = filling->candidates; c < end; c++)
		c->take = 0;
	for (struct candidate *c = filling->candidates; c < end; c++) {
		uint32_t least = divide_up(c->offer.required, filling->unit) * filling->unit;

		if (!least || !in_scope(filling, c))
			continue;
		if (!may_add(filling, c) || least > most_from(filling, c) ||
		    least > filling->wanted)
			return false;
		take_from(filling, c, least);
	}
	for (struct candidate *c = filling->candidates; c < end; c++) {
		if (c->take)
			take_from(filling, c, filling->wanted);
	}
	return true;
}

/* The best rack that holds all that is still wanted; `first` is one that does. */
static struct candidate *tightest_fit(struct filling *filling, struct candidate *first)
{
	struct candidate *best = first, *end = filling->candidates + filling->count;

	for (struct candidate *c = first; c < end && c->offer.capacity >= filling->wanted; c++) {
		if (may_add(filling, c) && tightest_first(&c, &best) < 0)
			best = c;
	}
	return best;
}

/* Uses the fewest racks, and places the most nodes where not all fit. */
static void take_largest(struct filling *filling)
{
	struct candidate *end = filling->candidates + filling->count;

	for (struct candidate *c = filling->candidates; c < end && filling->wanted; c++) {
		if (!may_add(filling, c))
			continue;
		if (most_from(filling, c) >= filling->wanted)
			take_from(filling, tightest_fit(filling, c), filling->wanted);
		else
			take_from(filling, c, filling->wanted);
	}
}

/* Fills the gaps in used racks before it breaks a free slice. */
static void take_tightest(struct filling *filling)
{
	struct candidate **sorted = alloc_array(filling->count, sizeof(struct candidate *));

	for (uint32_t i = 0; i < filling->count; i++)
		sorted[i] = &filling->candidates[i];
	qsort(sorted, filling->count, sizeof(struct candidate *), tightest_first);
	for (uint32_t i = 0; i < filling->count && filling->wanted; i++) {
		if (may_add(filling, sorted[i]))
			take_from(filling, sorted[i], filling->wanted);
	}
	free(sorted);
}

static struct fill_cost cost_of(const struct filling *filling)
{
	struct fill_cost cost = {.racks = filling->request->segment ? 0 : filling->racks};

	for (uint32_t i = 0; i < filling->count; i++) {
		const struct candidate *c = &filling->candidates[i];

		if (in_scope(filling, c))
			cost.left_in_zone += c->offer.capacity - c->take;
		if (!c->take)
			continue;
		if (c->offer.weight > cost.weight)
			cost.weight = c->offer.weight;
		cost.slices_broken += c->offer.capacity >= c->slice_nodes;
		cost.left_in_racks += c->offer.capacity - c->take;
	}
	return cost;
}

/*
 * Packing can spend a pool's quota on short racks and come up short itself, so it is only tried
 * once the largest racks have shown that the job fits.
 */
static void pack_segments(struct filling *filling)
{
	take_required(filling);
	take_tightest(filling);
	if (!filling->wanted)
		return;
	take_required(filling);
	take_largest(filling);
}

struct fill_result fill_racks(struct candidate *candidates, uint32_t count,
			      const struct fill_request *request)
{
	struct filling filling = {
		.candidates = candidates,
		.count = count,
		.request = request,
		.unit = max_u32(request->segment, 1),
		.quota = alloc_array(request->pool_count, sizeof(*filling.quota)),
	};
	struct fill_result result = {0};

	if (take_required(&filling)) {
		take_largest(&filling);
		if (request->segment && !filling.wanted)
			pack_segments(&filling);
		result = (struct fill_result){request->nodes - filling.wanted, cost_of(&filling)};
	}
	free(filling.quota);
	return result;
}

bool fill_is_cheaper(const struct fill_cost *a, const struct fill_cost *b)
{
	int signs[] = {
		compare_u64(a->racks, b->racks),
		compare_u64(a->weight, b->weight),
		compare_u64(a->slices_broken, b->slices_broken),
		compare_u64(a->left_in_racks, b->left_in_racks),
		compare_u64(a->left_in_zone, b->left_in_zone),
	};

	return first_difference(signs, ARRAY_COUNT(signs)) < 0;
}
