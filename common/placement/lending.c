#include "common/placement/lending.h"

#include <stdlib.h>

#include "common/base/number.h"

#define OVERDRAFT_SHIFT 56

static uint32_t count_up(const struct rack *rack, const char *roles)
{
	return rack->node_count - roles_count(rack, roles, ROLE_DOWN);
}

uint32_t lending_room(const struct rack *rack, const char *roles, bool reserve)
{
	uint32_t idle = roles_count(rack, roles, ROLE_IDLE) + roles_count(rack, roles, ROLE_SPARE);
	uint32_t kept = rack->slice_nodes + roles_count(rack, roles, ROLE_LENT);

	if (reserve)
		return idle;
	return min_u32(idle, minus_u32(count_up(rack, roles), kept));
}

uint32_t lending_overdraft(const struct rack *rack, const char *roles)
{
	uint32_t lent = roles_count(rack, roles, ROLE_LENT);

	return min_u32(lent, minus_u32(rack->slice_nodes + lent, count_up(rack, roles)));
}

/* Named nodes first, then the last, which are the ones that are drawn as spares. */
static void offer_in_rack(const struct rack *rack, const char *roles, uint32_t room, uint8_t *flags)
{
	uint8_t before[RACK_MAX_NODES], *after = flags + rack->first_node;

	roles += rack->first_node;
	for (uint32_t i = 0; i < rack->node_count; i++) {
		before[i] = after[i];
		after[i] = (before[i] & (NODE_REQUIRED | NODE_IN_PARTITION)) | NODE_LAST_RACK;
		if (before[i] & NODE_OFFERED && roles[i] == ROLE_LENT)
			after[i] |= NODE_OFFERED | NODE_ELIGIBLE | NODE_IN_USE;
	}
	for (int named = 1; named >= 0; named--) {
		for (uint32_t i = rack->node_count; room && i-- > 0;) {
			if (!(before[i] & NODE_OFFERED) ||
			    (bool)(before[i] & NODE_REQUIRED) != named ||
			    (roles[i] != ROLE_IDLE && roles[i] != ROLE_SPARE))
				continue;
			after[i] |= NODE_OFFERED | NODE_ELIGIBLE;
			room--;
		}
	}
}

void lending_offer(const struct cluster *cluster, const char *roles, const bool *reserve,
		   uint8_t *flags)
{
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		offer_in_rack(&cluster->racks[r], roles,
			      lending_room(&cluster->racks[r], roles, reserve[r]), flags);
}

void lending_offer_on_empty(const struct cluster *cluster, uint8_t *flags)
{
	char *roles = alloc_array(cluster->nodes.count, 1);
	bool *kept = alloc_array(cluster->rack_count, sizeof(*kept)),
	     *reserve = alloc_array(cluster->rack_count, sizeof(*reserve));

	for (uint32_t n = 0; n < cluster->nodes.count; n++)
		roles[n] = ROLE_IDLE;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		kept[r] = flags[cluster->racks[r].first_node] & NODE_LAST_RACK;
	roles_mark_reserve(cluster, roles, kept, reserve);
	lending_offer(cluster, roles, reserve, flags);
	free(reserve);
	free(kept);
	free(roles);
}

void lending_weigh(const struct cluster *cluster, const char *roles, bool unused_only,
		   uint64_t *weights)
{
	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		if (unused_only && roles_count_used(r, roles))
			continue;

		uint64_t overdraft = lending_overdraft(r, roles);

		for (uint32_t n = r->first_node; overdraft && n < r->first_node + r->node_count;
		     n++)
			weights[n] |= overdraft << OVERDRAFT_SHIFT;
	}
}

static void want_in_rack(const struct rack *rack, const char *roles, uint32_t need,
			 const uint8_t *flags, bool *wanted)
{
	uint32_t up = 0, lent = 0;

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
		up += flags[n] & NODE_ELIGIBLE && roles[n] != ROLE_DOWN;
		lent += flags[n] & NODE_OFFERED && flags[n] & NODE_LENT;
	}

	uint32_t missing =
		minus_u32(min_u32(up, rack->slice_nodes) / need * need, minus_u32(up, lent));

	for (uint32_t n = rack->first_node; missing && n < rack->first_node + rack->node_count;
	     n++) {
		wanted[n] = flags[n] & NODE_OFFERED && flags[n] & NODE_LENT;
		missing -= wanted[n];
	}
}

/* Plans the job on the offered nodes, into `chosen`. False if it could not start. */
static bool try_plan(const struct cluster *cluster, const uint8_t *flags, const uint64_t *weights,
		     const struct plan_request *request, bool *chosen)
{
	return plan_job(cluster, (struct node_view){flags, weights}, request, chosen) > 0;
}

static void want_whole_slices(const struct lending_case *c, const uint8_t *flags, bool *wanted)
{
	for (uint32_t r = 0; r < c->cluster->rack_count; r++) {
		const struct rack *rack = &c->cluster->racks[r];
		uint32_t need = c->request.segment;

		if (!need)
			need = min_u32(c->request.min_nodes, rack->slice_nodes);
		if (!c->reserve[r])
			want_in_rack(rack, c->roles, need, flags, wanted);
	}
}

bool lending_want(const struct lending_case *c, uint8_t *flags, bool *wanted)
{
	const struct cluster *cluster = c->cluster;
	uint8_t *unlent = alloc_array(cluster->nodes.count, sizeof(*unlent)), any = 0;
	uint64_t *weights = alloc_array(cluster->nodes.count, sizeof(*weights));
	bool *scratch = alloc_array(cluster->nodes.count, sizeof(*scratch)), found = false;

	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];
		bool recallable =
			c->is_next || (!c->reserve[r] && lending_overdraft(rack, c->roles));

		for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
			unlent[n] = flags[n];
			if (flags[n] & NODE_LENT)
				unlent[n] &= ~NODE_OFFERED;
			if (!recallable)
				flags[n] = unlent[n];
			any |= flags[n];
		}
	}
	lending_weigh(cluster, c->roles, false, weights);

	bool starts = try_plan(cluster, unlent, NULL, &c->request, scratch) ||
		      try_plan(cluster, flags, weights, &c->request, wanted);

	if (!starts && c->is_next && !(any & NODE_REQUIRED))
		want_whole_slices(c, flags, wanted);
	for (uint32_t n = 0; n < cluster->nodes.count; n++)
		found |= wanted[n] && flags[n] & NODE_LENT;
	free(scratch);
	free(weights);
	free(unlent);
	return found;
}

/* A borrower's nodes in one rack, as a set. */
struct tenant {
	struct borrower *borrower;
	uint64_t nodes;
};

struct tenancy {
	struct tenant *tenants;
	uint32_t count;
	uint64_t known; /* a lent node of none of them has a borrower that has only just started */
};

static struct tenancy tenants_of(const struct rack *rack, struct borrower *borrowers,
				 uint32_t count)
{
	struct tenancy tenancy = {0};

	for (struct borrower *b = borrowers; b < borrowers + count; b++) {
		uint64_t nodes = 0;

		for (uint32_t i = 0; i < b->node_count; i++) {
			if (b->nodes[i] - rack->first_node < rack->node_count)
				nodes |= 1ULL << (b->nodes[i] - rack->first_node);
		}
		if (!nodes)
			continue;
		tenancy.known |= nodes;
		tenancy.tenants = alloc_grow(tenancy.tenants, tenancy.count, sizeof(struct tenant));
		tenancy.tenants[tenancy.count++] = (struct tenant){b, nodes};
	}
	return tenancy;
}

/* The jobs that go for each needed node that freeing this one yields; their size breaks a tie. */
static double cost_of_freeing(const struct tenancy *tenancy, uint64_t node, uint64_t open,
			      uint32_t needed)
{
	uint64_t still_lent = ~tenancy->known & ~node;
	double jobs = !(tenancy->known & node);

	for (const struct tenant *t = tenancy->tenants; t < tenancy->tenants + tenancy->count;
	     t++) {
		if (!t->borrower->recalled && t->nodes & node)
			jobs += 1 + t->borrower->node_count / 1e7;
		else if (!t->borrower->recalled)
			still_lent |= t->nodes;
	}
	return jobs / min_u32((uint32_t)__builtin_popcountll(open & ~still_lent), needed);
}

static void free_node(const struct tenancy *tenancy, uint64_t node)
{
	for (const struct tenant *t = tenancy->tenants; t < tenancy->tenants + tenancy->count; t++)
		t->borrower->recalled |= (t->nodes & node) != 0;
}

static void recall_in_rack(const struct rack *rack, struct borrower *borrowers, uint32_t count,
			   const uint8_t *flags, bool *chosen)
{
	uint64_t open = 0, fixed = 0;
	uint32_t needed = 0;

	for (uint32_t i = 0; i < rack->node_count; i++) {
		bool lent = flags[i] & NODE_LENT && flags[i] & NODE_OFFERED,
		     named = flags[i] & NODE_REQUIRED;

		fixed |= (uint64_t)(lent && named && chosen[i]) << i;
		open |= (uint64_t)(lent && !named) << i;
		needed += lent && !named && chosen[i];
		chosen[i] &= !lent || named;
	}
	if (!needed && !fixed)
		return;

	struct tenancy tenancy = tenants_of(rack, borrowers, count);

	free_node(&tenancy, fixed);
	for (; needed; needed--) {
		uint32_t best = 0;
		double least = -1;

		for (uint32_t i = 0; i < rack->node_count; i++) {
			if (!(open >> i & 1))
				continue;

			double cost = cost_of_freeing(&tenancy, 1ULL << i, open, needed);

			if (cost >= 0 && (least < 0 || cost < least)) {
				best = i;
				least = cost;
			}
		}
		free_node(&tenancy, 1ULL << best);
		open &= ~(1ULL << best);
		chosen[best] = true;
	}
	free(tenancy.tenants);
}

void lending_recall_fewest(const struct cluster *cluster, struct borrower *borrowers,
			   uint32_t count, const uint8_t *flags, bool *chosen)
{
	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++)
		recall_in_rack(r, borrowers, count, flags + r->first_node, chosen + r->first_node);
}
