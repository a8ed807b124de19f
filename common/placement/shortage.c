#include "common/placement/shortage.h"

#include <stdlib.h>

#include "common/base/number.h"
#include "common/placement/multi_rack.h"

static void count_rack(const struct rack *rack, const char *roles, const uint8_t *flags,
		       const struct plan_request *request, bool reserve, struct shortage *shortage)
{
	uint32_t eligible = 0, up = 0, idle = 0, lent = 0, unit = shortage->rack_nodes;
	uint32_t room = minus_u32(request->full_rack ? rack->node_count : rack->slice_nodes,
				  roles_count_used(rack, roles));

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
	else if (min_u32(idle, room) >= unit)
		shortage->free +=
			request->spread && request->segment ? 1 : min_u32(idle, room) / unit;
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
	uint32_t share =
		multi_rack_nodes_per_rack(cluster, (struct node_view){flags, NULL}, request);
	uint32_t segment = share ? share : request->segment, largest = 1;

	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		if (flags[r->first_node] & NODE_IN_PARTITION)
			largest = max_u32(largest,
					  request->full_rack ? r->node_count : r->slice_nodes);
	}
	shortage.needed = max_u32(divide_up(request->min_nodes, segment ? segment : largest), 1);
	shortage.rack_nodes =
		max_u32(segment ? segment : divide_up(request->min_nodes, shortage.needed), 1);
	shortage.whole_slices = shortage.rack_nodes == largest && !request->full_rack;
	for (uint32_t r = 0; r < cluster->rack_count; r++)
		count_rack(&cluster->racks[r], roles, flags, request, reserve[r], &shortage);
	return shortage;
}

static char *append_racks(char *text, uint32_t racks, const char *state)
{
	if (!racks)
		return text;

	char *longer =
		alloc_format("%s %u rack%s %s.", text, racks, racks == 1 ? " is" : "s are", state);

	free(text);
	return longer;
}

char *shortage_describe(const struct shortage *s)
{
	char *text = alloc_format(
		"It needs %u %s%s of %u node%s, %s in one rack; %u %s free.%s", s->needed,
		s->whole_slices ? "slice" : "group", s->needed == 1 ? "" : "s", s->rack_nodes,
		s->rack_nodes == 1 ? "" : "s", s->needed == 1 ? "all" : "each", s->free,
		s->free == 1 ? "is" : "are",
		s->free >= s->needed
			? " But they are not in as few fabrics, or as small a BlockSizes group, as "
			  "the job can have, or lack a node that it names."
			: "");

	text = append_racks(text, s->busy_racks, "too full");
	text = append_racks(text, s->lent_racks, "lent, and will be recalled");
	text = append_racks(text, s->broken_racks, "short of working nodes");
	return append_racks(text, s->reserve_racks, "in reserve");
}
