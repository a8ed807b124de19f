#include "common/link/live_racks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/racks/roles.h"
#include "common/slurm/libslurm.h"

static enum role role_of_state(uint32_t state)
{
	uint32_t base = state & NODE_STATE_BASE;

	if (base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED)
		return ROLE_IN_USE;
	if (base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ||
	    state & (NODE_STATE_DRAIN | NODE_STATE_FAIL))
		return ROLE_DOWN;
	if (state & NODE_STATE_COMPLETING)
		return ROLE_IN_USE;
	if (state & NODE_STATE_NO_RESPOND)
		return ROLE_DOWN;
	return ROLE_IDLE;
}

/* Under PrivateData=nodes the report has no roles, and Slurm decides who may see the nodes. */
static bool load_private_roles(struct live_racks *racks, struct diag *diag)
{
	const struct names *names = &racks->cluster->nodes;
	node_info_msg_t *nodes = NULL;

	if (slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS)
		return diag_fail(diag, "the state of nodes is private here (PrivateData): %s",
				 slurm_strerror(errno));

	struct name_index *index = name_index_create(names);

	racks->state.roles = memset(alloc_array(names->count + 1, 1), ROLE_DOWN, names->count);
	for (uint32_t i = 0; i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];
		int32_t n = node->name ? name_index_find(index, node->name) : -1;

		if (n >= 0)
			racks->state.roles[n] = (char)role_of_state(node->node_state);
	}
	name_index_destroy(index);
	slurm_free_node_info_msg(nodes);
	return true;
}

/* Slurm's wrapper, which later releases keep private, starts with the plugin's data. */
static const struct topology_reply *reply_in(const topo_info_response_msg_t *message)
{
	if (!message || !message->topo_info)
		return NULL;
	return *(void *const *)message->topo_info;
}

static bool read_reply(const topo_info_response_msg_t *message, struct live_racks *racks,
		       struct diag *diag)
{
	const struct topology_reply *reply = reply_in(message);
	const char *for_yaml = RELEASE_HAS_TOPOLOGY_YAML ? ", or PluginDir for topology.yaml" : "";

	/* Every stock plugin's data starts with a count of records, which is never this large. */
	if (!reply || reply->magic != REPORT_MAGIC)
		return diag_fail(diag,
				 "this cluster has no rack model: slurm.conf does not set "
				 "TopologyPlugin=topology/nvl72%s",
				 for_yaml);
	if (!reply->layout)
		return diag_fail(diag,
				 "slurmctld does not run topology/nvl72 yet; restart it, after "
				 "'srack check'");
	racks->cluster = report_decode_layout(reply->layout);
	if (racks->cluster && report_decode_state(racks->cluster, reply->state, &racks->state))
		return true;
	return diag_fail(diag,
			 "cannot read slurmctld's report; is this srack older than its plugins?");
}

bool live_racks_load(struct live_racks *racks, struct diag *diag)
{
	topo_info_response_msg_t *message = NULL;

	*racks = (struct live_racks){0};
	if (release_load_topology(&message) != SLURM_SUCCESS)
		return diag_fail(diag, "cannot ask slurmctld: %s", slurm_strerror(errno));

	bool ok = read_reply(message, racks, diag) &&
		  (racks->state.roles || load_private_roles(racks, diag));

	slurm_free_topo_info_msg(message);
	if (!ok) {
		live_racks_clear(racks);
		return false;
	}
	racks->reserve = alloc_array(racks->cluster->rack_count, sizeof(*racks->reserve));
	roles_mark_reserve(racks->cluster, racks->state.roles, racks->state.kept, racks->reserve);
	roles_mark_spares(racks->cluster, racks->state.roles);
	return true;
}

void live_racks_clear(struct live_racks *racks)
{
	cluster_destroy(racks->cluster);
	rack_state_clear(&racks->state);
	free(racks->reserve);
	*racks = (struct live_racks){0};
}
