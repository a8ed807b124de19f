#include "common/placement/capacity.h"

#include <stdlib.h>

#include "common/base/number.h"
#include "common/racks/roles.h"

struct tally {
	uint32_t in_use;
	uint32_t shared; /* offered and in use: taking one adds nothing to the rack's use */
	uint32_t idle;	 /* offered and not in use */
	uint32_t lent;	 /* of those */
	uint32_t required;
	uint32_t required_idle;
	uint32_t required_missing;
	uint64_t weight;
	uint8_t any; /* every flag that one of the nodes has */
};

static struct tally tally_rack(const struct rack *rack, struct node_view view,
			       enum survey_time time)
{
	uint8_t offered_flag = time == SURVEY_NOW ? NODE_OFFERED : NODE_ELIGIBLE;
	uint8_t use_flag = time == SURVEY_NOW ? NODE_IN_USE : 0;
	struct tally tally = {.weight = UINT64_MAX};

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
		bool offered = view.flags[n] & offered_flag;
		bool in_use = view.flags[n] & use_flag;
		bool required = view.flags[n] & NODE_REQUIRED;
		uint64_t weight = view.weights ? view.weights[n] : 0;

		tally.any |= view.flags[n];
		tally.in_use += in_use;
		tally.shared += offered && in_use;
		tally.idle += offered && !in_use;
		tally.lent += offered && !in_use && view.flags[n] & NODE_LENT;
		tally.required += required;
		tally.required_idle += required && !in_use;
		tally.required_missing += required && !offered;
		if (offered && weight < tally.weight)
			tally.weight = weight;
	}
	return tally;
}

/* How many more of the rack's nodes may come into use. */
static uint32_t room_in(const struct rack *rack, const struct tally *tally, bool full_rack)
{
	uint32_t usable = full_rack ? rack->node_count : rack->slice_nodes;

	return minus_u32(usable, tally->in_use);
}

struct survey capacity_survey(const struct cluster *cluster, struct node_view view,
			      enum survey_time time, bool full_rack)
{
	struct survey survey = {
		.offers = alloc_array(cluster->rack_count, sizeof(*survey.offers)),
		.quota = alloc_array(cluster->pool_count, sizeof(*survey.quota)),
	};
	bool partition_has_open_rack = false;

	for (uint32_t p = 0; p < cluster->pool_count; p++)
		survey.quota[p] = cluster->pools[p].rack_count - cluster->pools[p].reserve_racks;
	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		const struct rack *rack = &cluster->racks[r];
		struct tally tally = tally_rack(rack, view, time);
		uint32_t room = room_in(rack, &tally, full_rack);
		struct rack_offer offer = {
			.rack = r,
			.capacity = tally.shared + min_u32(tally.idle, room),
			.unlent = tally.shared + min_u32(tally.idle - tally.lent, room),
			.required = tally.required,
			.weight = tally.weight,
			.open = tally.in_use || tally.any & NODE_LAST_RACK,
		};

		survey.quota[rack->pool] = minus_u32(survey.quota[rack->pool], offer.open);
		partition_has_open_rack |= offer.open && tally.any & NODE_IN_PARTITION;
		survey.blocked |= tally.required_missing || tally.required_idle > room;
		if (offer.capacity)
			survey.offers[survey.count++] = offer;
	}
	/* The reserve never takes a partition's last rack. */
	for (uint32_t p = 0; !partition_has_open_rack && p < cluster->pool_count; p++)
		survey.quota[p] = max_u32(survey.quota[p], 1);
	return survey;
}

void capacity_clear_survey(struct survey *survey)
{
	free(survey->offers);
	free(survey->quota);
	*survey = (struct survey){0};
}

/*
 * Required nodes first, then unlent ones, then light ones, then those in use, so that sharing jobs
 * pack.
 */
static bool goes_before(struct node_view view, uint32_t a, uint32_t b)
{
	uint8_t differ = view.flags[a] ^ view.flags[b];

	if (differ & NODE_REQUIRED)
		return view.flags[a] & NODE_REQUIRED;
	if (differ & NODE_LENT)
		return view.flags[b] & NODE_LENT;
	if (view.weights && view.weights[a] != view.weights[b])
		return view.weights[a] < view.weights[b];
	return differ & view.flags[a] & NODE_IN_USE;
}

void capacity_choose_nodes(const struct rack *rack, struct node_view view, bool full_rack,
			   uint32_t count, bool *chosen)
{
	struct tally tally = tally_rack(rack, view, SURVEY_NOW);
	uint32_t room = room_in(rack, &tally, full_rack);
	uint32_t order[RACK_MAX_NODES], offered = 0;

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
		if (!(view.flags[n] & NODE_OFFERED))
			continue;

		uint32_t place = offered++;

		for (; place && goes_before(view, n, order[place - 1]); place--)
			order[place] = order[place - 1];
		order[place] = n;
	}
	for (uint32_t i = 0; i < offered && count; i++) {
		bool idle = !(view.flags[order[i]] & NODE_IN_USE);

		if (idle && !room)
			continue;
		room -= idle;
		chosen[order[i]] = true;
		count--;
	}
}

void capacity_allow_most(const struct cluster *cluster, struct node_view view, bool full_rack,
			 bool *allowed)
{
	struct survey survey = capacity_survey(cluster, view, SURVEY_NOW, full_rack);

	for (int required = 1; required >= 0; required--) {
		for (const struct rack_offer *o = survey.offers; o < survey.offers + survey.count;
		     o++) {
			const struct rack *rack = &cluster->racks[o->rack];

			if ((o->required > 0) != required || !(o->open || survey.quota[rack->pool]))
				continue;
			survey.quota[rack->pool] -= !o->open;
			capacity_choose_nodes(rack, view, full_rack, o->capacity, allowed);
		}
	}
	capacity_clear_survey(&survey);
}

void capacity_add_role_flags(const struct cluster *cluster, const char *roles, uint8_t *flags)
{
	for (uint32_t n = 0, count = cluster->nodes.count; n < count; n++) {
		if (roles[n] == ROLE_IN_USE || roles[n] == ROLE_HELD)
			flags[n] |= NODE_IN_USE;
		else if (roles[n] == ROLE_LENT)
			flags[n] |= NODE_LENT;
	}
}
