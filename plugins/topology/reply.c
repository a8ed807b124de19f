#include "plugins/topology/reply.h"

#include <stdlib.h>

#include "plugins/ctld/layout.h"
#include "plugins/ctld/racks.h"
#include "plugins/topology/stock.h"

struct reserve_marks {
	struct rack_state *state;
	bool *reserve;
};

static void mark_reserve(const struct reserve_marks *marks)
{
	roles_mark_reserve(racks_get()->cluster, marks->state->roles, marks->state->kept,
			   marks->reserve);
}

static int keep_last_rack(void *item, void *context)
{
	const part_record_t *partition = item;
	const struct reserve_marks *marks = context;
	const int32_t *rack_of = racks_get()->rack_of;
	int32_t first = -1;

	for (int i = 0; partition->node_bitmap && !racks_is_lend_partition(partition) &&
			next_node_bitmap(partition->node_bitmap, &i);
	     i++) {
		if (rack_of[i] >= 0 && !marks->reserve[rack_of[i]])
			return 0;
		if (first < 0)
			first = rack_of[i];
	}
	if (first >= 0) {
		marks->state->kept[first] = true;
		mark_reserve(marks);
	}
	return 0;
}

static struct rack_state take_snapshot(const struct racks *racks)
{
	const struct cluster *cluster = racks->cluster;
	struct rack_state state = {
		.roles = racks_roles(),
		.kept = alloc_array(cluster->rack_count, sizeof(bool)),
	};
	struct reserve_marks marks = {&state, alloc_array(cluster->rack_count, sizeof(bool))};

	racks_mark_only_racks(state.kept);
	mark_reserve(&marks);
	list_for_each_ro(part_list, keep_last_rack, &marks);
	free(marks.reserve);

	rack_state_take_partitions(&state, racks->config);
	if (!racks_are_lent())
		names_clear(&state.lend_partitions);
	if (!(slurm_conf.private_data & PRIVATE_DATA_JOBS))
		rack_state_take_segments(&state, racks->segments);
	/* The plugin is not told who asks, so what is private is left out for everyone. */
	if (slurm_conf.private_data & PRIVATE_DATA_NODES) {
		free(state.roles);
		state.roles = NULL;
	} else if (racks->failover.list_holds) {
		racks->failover.list_holds(&state);
	}
	for (uint32_t i = 0; slurm_conf.private_data & PRIVATE_DATA_JOBS && i < state.hold_count;
	     i++)
		state.holds[i].job_id = 0;
	return state;
}

void reply_add_report(dynamic_plugin_data_t *info)
{
	const struct racks *racks = racks_get();
	struct topology_reply *reply = xmalloc(sizeof(*reply));

	layout_refresh();
	reply->magic = REPORT_MAGIC;
	reply->blocks = info->data;
	if (racks->cluster) {
		struct rack_state state = take_snapshot(racks);
		char *text = report_encode_state(racks->cluster, &state);

		reply->layout = xstrdup(racks->layout);
		reply->state = xstrdup(text);
		free(text);
		rack_state_clear(&state);
	}
	info->data = reply;
}

int RELEASE_TOPOINFO(free)(void *data)
{
	struct topology_reply *reply = data;

	if (!reply)
		return SLURM_SUCCESS;
	STOCK(RELEASE_TOPOINFO(free))(reply->blocks);
	xfree(reply->layout);
	xfree(reply->state);
	xfree(reply);
	return SLURM_SUCCESS;
}

int RELEASE_TOPOINFO(pack)(void *data, buf_t *buffer, uint16_t protocol)
{
	const struct topology_reply *reply = data;
	int rc = STOCK(RELEASE_TOPOINFO(pack))(reply->blocks, buffer, protocol);

	if (rc == SLURM_SUCCESS && reply->layout) {
		pack32(REPORT_MAGIC, buffer);
		packstr(reply->layout, buffer);
		packstr(reply->state, buffer);
	}
	return rc;
}

int RELEASE_TOPOINFO(unpack)(void **data, buf_t *buffer, uint16_t protocol)
{
	struct topology_reply **reply = (struct topology_reply **)data;
	void *blocks = NULL;
	uint32_t magic = 0, size = 0;
	int rc = STOCK(RELEASE_TOPOINFO(unpack))(&blocks, buffer, protocol);

	*reply = NULL;
	if (rc != SLURM_SUCCESS)
		return rc;
	*reply = xmalloc(sizeof(**reply));
	**reply = (struct topology_reply){.magic = REPORT_MAGIC, .blocks = blocks};
	/* A controller that still runs topology/block sends no report. */
	if (unpack32(&magic, buffer) != SLURM_SUCCESS || magic != REPORT_MAGIC ||
	    unpackstr_xmalloc(&(*reply)->layout, &size, buffer) != SLURM_SUCCESS ||
	    unpackstr_xmalloc(&(*reply)->state, &size, buffer) != SLURM_SUCCESS)
		xfree((*reply)->layout);
	return SLURM_SUCCESS;
}
