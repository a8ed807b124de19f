#include "plugins/ctld/racks.h"

#include <stdlib.h>

#include "common/health/advice.h"

#define PREFETCH_NODES 8

static struct racks racks;

struct racks *racks_get(void)
{
	return &racks;
}

bool racks_is_full_rack_partition(const part_record_t *partition)
{
	return partition &&
	       names_contain(&racks.config->full_rack_partitions.names, partition->name);
}

bool racks_are_lent(void)
{
	return racks.failover.racks_loaded && racks.config &&
	       racks.config->lend_partitions.names.count;
}

bool racks_is_lend_partition(const part_record_t *partition)
{
	return partition && racks_are_lent() &&
	       names_contain(&racks.config->lend_partitions.names, partition->name);
}

bool racks_node_is_lent(const node_record_t *node)
{
	return node && racks.borrowed[node->index] &&
	       node->run_job_cnt + node->sus_job_cnt + node->comp_job_cnt >
		       (racks.holds[node->index] > 0);
}

bool racks_node_is_doubtful(int index)
{
	return racks.wariness[index] == WARINESS_DOUBTFUL;
}

bool racks_node_is_out(const node_record_t *node)
{
	return IS_NODE_DOWN(node) || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node);
}

static inline enum role role_of(const node_record_t *node)
{
	if (!node)
		return ROLE_DOWN;
	if (racks_node_is_lent(node) && (node->run_job_cnt || !racks_node_is_out(node)))
		return racks.holds[node->index] ? ROLE_HELD : ROLE_LENT;
	if (node->run_job_cnt || node->sus_job_cnt)
		return ROLE_IN_USE;
	if (racks_node_is_out(node) || IS_NODE_FUTURE(node))
		return ROLE_DOWN;
	if (racks.holds[node->index])
		return ROLE_HELD;
	/* The tasks of a job that is ending still run. */
	if (node->comp_job_cnt)
		return ROLE_IN_USE;
	return IS_NODE_NO_RESPOND(node) ? ROLE_DOWN : ROLE_IDLE;
}

enum role racks_node_role(const node_record_t *node)
{
	return role_of(node);
}

/* Slurm's node records lie apart in memory, and waiting for them is most of a small job's plan. */
static inline void prefetch_ahead_of(uint32_t n)
{
	if (n + PREFETCH_NODES >= racks.cluster->nodes.count)
		return;

	const node_record_t *node = node_record_table_ptr[racks.slurm_index[n + PREFETCH_NODES]];

	if (!node)
		return;
	__builtin_prefetch(&node->comp_job_cnt);
	__builtin_prefetch(&node->node_state);
	__builtin_prefetch(&node->run_job_cnt);
	__builtin_prefetch(&node->sus_job_cnt);
}

char *racks_roles(void)
{
	char *roles = alloc_array(racks.cluster->nodes.count + 1, 1);

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++) {
		prefetch_ahead_of(n);
		roles[n] = (char)role_of(node_record_table_ptr[racks.slurm_index[n]]);
	}
	return roles;
}

bool *racks_reserve(const char *roles)
{
	bool *kept = alloc_array(racks.cluster->rack_count, sizeof(*kept));
	bool *reserve = alloc_array(racks.cluster->rack_count, sizeof(*reserve));

	racks_mark_only_racks(kept);
	roles_mark_reserve(racks.cluster, roles, kept, reserve);
	free(kept);
	return reserve;
}

static int mark_if_only_rack(void *item, void *kept)
{
	const part_record_t *partition = item;
	int32_t only = -1;

	for (int i = 0; partition->node_bitmap && !racks_is_lend_partition(partition) &&
			next_node_bitmap(partition->node_bitmap, &i);
	     i++) {
		if (racks.rack_of[i] < 0 || racks.rack_of[i] == only)
			continue;
		if (only >= 0)
			return 0;
		only = racks.rack_of[i];
	}
	if (only >= 0)
		((bool *)kept)[only] = true;
	return 0;
}

void racks_mark_only_racks(bool *kept)
{
	if (racks.config->reserve.racks || racks.config->reserve.fraction_ppm)
		list_for_each_ro(part_list, mark_if_only_rack, kept);
}

bitstr_t *racks_to_bitmap(const bool *nodes)
{
	bitstr_t *bitmap = bit_alloc(node_record_count);

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++) {
		if (nodes[n])
			bit_set(bitmap, racks.slurm_index[n]);
	}
	return bitmap;
}

bool *racks_from_bitmap(bitstr_t *bitmap)
{
	bool *nodes = alloc_array(racks.cluster->nodes.count, sizeof(*nodes));

	for (uint32_t n = 0; n < racks.cluster->nodes.count; n++)
		nodes[n] = bit_test(bitmap, racks.slurm_index[n]);
	return nodes;
}

void racks_add_whole(bitstr_t *nodes)
{
	for (const struct rack *r = racks.cluster->racks;
	     r < racks.cluster->racks + racks.cluster->rack_count; r++) {
		const int *index = racks.slurm_index + r->first_node;
		bool touched = false;

		for (uint32_t n = 0; n < r->node_count; n++)
			touched |= bit_test(nodes, index[n]);
		for (uint32_t n = 0; touched && n < r->node_count; n++)
			bit_set(nodes, index[n]);
	}
}
