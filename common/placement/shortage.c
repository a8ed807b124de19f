#include "common/placement/shortage.h"

#include <stdlib.h>

#include "common/base/number.h"
#include "common/placement/multi_rack.h"

static uint32_t usable_nodes(const struct rack *rack, const struct plan_request *request)
{
	return request->full_rack ? rack->node_count : rack->slice_nodes;
}

static void count_rack(const struct rack *rack, const char *roles, const uint8_t *flags,
		       const struct plan_request *request, bool reserve, struct shortage *shortage)
{
	uint32_t eligible = 0, up = 0, idle = 0, lent = 0, unit = shortage->rack_nodes;
	uint32_t room = minus_u32(usable_nodes(rack, request), roles_count_used(rack, roles));

	for (uint32_t n = rack->first_node; n < rack->first_node + rack->node_count; n++) {
		if (!(flags[n] & NODE_ELIGIBLE))
			continue;
		eligible++;
		up += roles[n] != ROLE_DOWN;
		idle += roles[n] == ROLE_IDLE || roles[n] == ROLE_SPARE;
		lent += roles[n] == ROLE_LENT;
	}
	if (eligible < unit)
		return;
	if (up < unit)
		shortage->broken_racks++;
	else if (reserve)
		shortage->reserve_racks++;
	else if (min_u32(idle, room) >= unit && request->spread && request->segment)
		shortage->free++;
	else if (min_u32(idle, room) >= unit)
		shortage->free += min_u32(idle, room) / unit;
	else if (min_u32(idle + lent, room) >= unit)
		shortage->lent_racks++;
	else
		shortage->busy_racks++;
}

struct shortage shortage_count(const struct cluster *cluster, const char *roles,
			       const bool *reserve, const uint8_t *flags,
			       const struct plan_request *request)
{
	struct shortage shortage = {0};
	uint32_t rack_nodes =
		multi_rack_nodes_per_rack(cluster, (struct node_view){flags, NULL}, request);
	uint32_t largest = 1;

	if (!rack_nodes)
		rack_nodes = request->segment;

	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		if (flags[r->first_node] & NODE_IN_PARTITION)
			largest = max_u32(largest, usable_nodes(r, request));
	}
	if (rack_nodes) {
		shortage.needed = max_u32(divide_up(request->min_nodes, rack_nodes), 1);
		shortage.rack_nodes = rack_nodes;
	} else {
		shortage.needed = max_u32(divide_up(request->min_nodes, largest), 1);
		shortage.rack_nodes = max_u32(divide_up(request->min_nodes, shortage.needed), 1);
	}
	shortage.whole_slices = shortage.rack_nodes == largest && !request->full_rack;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		count_rack(&cluster->racks[r], roles, flags, request, reserve[r], &shortage);
	return shortage;
}

static const char *plural_s(uint32_t count)
{
	return count == 1 ? "" : "s";
}

static const char *is_or_are(uint32_t count)
{
	return count == 1 ? "is" : "are";
}

static char *append_racks(char *text, uint32_t racks, const char *state)
{
	if (!racks)
		return text;

	char *longer = alloc_format("%s %u rack%s %s %s.", text, racks, plural_s(racks),
				    is_or_are(racks), state);

	free(text);
	return longer;
}

char *shortage_describe(const struct shortage *s)
{
	const char *group = s->whole_slices ? "slice" : "group";
	const char *each = s->needed == 1 ? "all" : "each";
	const char *but = "";

	if (s->free >= s->needed)
		but = " But they are not in as few fabrics, or as small a BlockSizes group, as the "
		      "job can have, or lack a node that it names.";

	char *text = alloc_format("It needs %u %s%s of %u node%s, %s in one rack; %u %s free.%s",
				  s->needed, group, plural_s(s->needed), s->rack_nodes,
				  plural_s(s->rack_nodes), each, s->free, is_or_are(s->free), but);

	text = append_racks(text, s->busy_racks, "too full");
	text = append_racks(text, s->lent_racks, "lent, and will be recalled");
	text = append_racks(text, s->broken_racks, "short of working nodes");
	return append_racks(text, s->reserve_racks, "in reserve");
}
