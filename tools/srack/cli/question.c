#include "tools/srack/cli/question.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"
#include "common/base/number.h"
#include "common/placement/lending.h"
#include "common/placement/refusal.h"
#include "common/slurm/release.h"

uint8_t *question_flags(const struct live_racks *racks)
{
	const struct cluster *cluster = racks->cluster;
	uint8_t *flags = alloc_array(cluster->nodes.count, sizeof(*flags));

	for (uint32_t r = 0; r < cluster->rack_count; r++) {
		if (racks->state.kept[r])
			flags[cluster->racks[r].first_node] = NODE_LAST_RACK;
	}
	return flags;
}

const char *question_mark(const struct cluster *cluster, const char *list, uint8_t set,
			  uint8_t clear, uint8_t *flags)
{
	static char stranger[256];
	struct name_index *index = name_index_create(&cluster->nodes);
	struct names names = {0};

	*stranger = '\0';
	if (list && !names_expand(&names, list))
		snprintf(stranger, sizeof(stranger), "%s", list);
	for (uint32_t i = 0; i < names.count; i++) {
		int32_t n = name_index_find(index, names.name[i]);

		if (n >= 0)
			flags[n] = (flags[n] | set) & ~clear;
		else if (!*stranger)
			snprintf(stranger, sizeof(stranger), "%s", names.name[i]);
	}
	names_clear(&names);
	name_index_destroy(index);
	return *stranger ? stranger : NULL;
}

/* NULL names the default partition. */
static bool is_partition(const partition_info_t *partition, const char *name)
{
	if (!name)
		return partition->flags & PART_FLAG_DEFAULT;
	return strcmp(partition->name, name) == 0;
}

bool question_use_partition(struct question *q, const char *name, struct diag *diag)
{
	partition_info_msg_t *partitions = NULL;

	if (!q->racks->cluster->rack_count)
		return diag_fail(diag, "no rack has nodes yet");
	if (slurm_load_partitions(0, &partitions, SHOW_ALL) != SLURM_SUCCESS)
		return diag_fail(diag, "cannot ask slurmctld: %s", slurm_strerror(errno));
	for (uint32_t i = 0; !q->partition && i < partitions->record_count; i++) {
		const partition_info_t *partition = &partitions->partition_array[i];

		if (!is_partition(partition, name))
			continue;
		q->partition = alloc_string(partition->name);
		question_mark(q->racks->cluster, partition->nodes,
			      NODE_IN_PARTITION | NODE_ELIGIBLE, 0, q->flags);
	}
	slurm_free_partition_info_msg(partitions);
	if (q->partition)
		return true;
	if (name)
		return diag_fail(diag, "there is no partition named %.80s", name);
	return diag_fail(diag, "there is no default partition; give --partition");
}

void question_set_size(struct question *q, uint32_t least_nodes, uint32_t most_nodes, uint32_t gpus)
{
	const struct cluster *cluster = q->racks->cluster;
	const struct rack *first = cluster->racks;
	uint32_t named = 0;

	while (first + 1 < cluster->racks + cluster->rack_count &&
	       !(q->flags[first->first_node] & NODE_IN_PARTITION))
		first++;
	for (uint32_t n = 0; n < cluster->nodes.count; n++)
		named += (q->flags[n] & NODE_REQUIRED) != 0;

	bool is_pool = most_nodes && named > most_nodes;

	for (uint32_t n = 0; is_pool && n < cluster->nodes.count; n++) {
		if (q->flags[n] & NODE_REQUIRED)
			q->flags[n] &= ~NODE_REQUIRED;
		else
			q->flags[n] &= ~NODE_ELIGIBLE;
	}
	if (!is_pool)
		least_nodes = max_u32(least_nodes, named);
	q->nodes = max_u32(least_nodes, divide_up(gpus, first->platform->gpus_per_node));
	q->segment = release_segment(q->segment, most_nodes);
}

static void refuse(const struct question *q, const struct plan_request *request, bool borrows,
		   struct answer *answer)
{
	const struct cluster *cluster = q->racks->cluster;
	uint8_t *flags =
		memcpy(alloc_array(cluster->nodes.count, 1), q->flags, cluster->nodes.count);

	if (borrows)
		answer->reason = refusal_for_borrower(cluster, flags, request, q->partition);
	else
		answer->reason = refusal_for_request(cluster, (struct node_view){flags, NULL},
						     request, q->partition);
	answer->never = answer->reason != NULL;
	free(flags);
}

static void find_shortage(const struct question *q, const struct plan_request *request,
			  bool borrows, struct answer *answer)
{
	const struct live_racks *racks = q->racks;

	if (!borrows) {
		answer->shortage = shortage_count(racks->cluster, racks->state.roles,
						  racks->reserve, q->flags, request);
		answer->reason = shortage_describe(&answer->shortage);
		return;
	}
	answer->shortage = (struct shortage){
		.rack_nodes = max_u32(request->segment, 1),
		.needed = request->min_nodes / max_u32(request->segment, 1),
		.free = plan_most_nodes(racks->cluster, (struct node_view){q->flags, NULL},
					&(struct plan_request){.segment = request->segment,
							       .full_rack = true}) /
			max_u32(request->segment, 1),
	};
	answer->reason =
		alloc_format("It borrows %u node%s, and spares and reserve racks have %u for it.",
			     request->min_nodes, request->min_nodes == 1 ? "" : "s",
			     answer->shortage.free * answer->shortage.rack_nodes);
}

struct answer question_answer(struct question *q)
{
	const struct live_racks *racks = q->racks;
	const struct cluster *cluster = racks->cluster;
	bool borrows = names_contain(&racks->state.lend_partitions, q->partition);
	struct plan_request request = {
		.min_nodes = q->nodes,
		.max_nodes = q->nodes,
		.segment = q->segment,
		.full_rack =
			borrows || names_contain(&racks->state.full_rack_partitions, q->partition),
		.spread = q->spread,
		.consolidate = q->consolidate,
	};
	struct answer answer = {.chosen = alloc_array(cluster->nodes.count, sizeof(bool))};
	uint64_t *weights = alloc_array(cluster->nodes.count, sizeof(*weights));

	refuse(q, &request, borrows, &answer);
	capacity_add_role_flags(cluster, racks->state.roles, q->flags);
	for (uint32_t n = 0; n < cluster->nodes.count; n++) {
		if (q->flags[n] & NODE_ELIGIBLE &&
		    (racks->state.roles[n] == ROLE_IDLE || racks->state.roles[n] == ROLE_SPARE))
			q->flags[n] |= NODE_OFFERED;
	}
	if (borrows)
		lending_offer(cluster, racks->state.roles, racks->reserve, q->flags);
	else
		lending_weigh(cluster, racks->state.roles, true, weights);
	answer.fits = !answer.never && plan_job(cluster, (struct node_view){q->flags, weights},
						&request, answer.chosen);
	if (!answer.fits && !answer.never)
		find_shortage(q, &request, borrows, &answer);
	free(weights);
	return answer;
}

void answer_put_shortage(json_object *root, const struct answer *answer)
{
	const struct shortage *s = &answer->shortage;

	if (!s->needed)
		return;
	json_put_int(root, "group_nodes", s->rack_nodes);
	json_put_int(root, "groups_needed", s->needed);
	json_put_int(root, "groups_free", s->free);
	json_put_int(root, "busy_racks", s->busy_racks);
	json_put_int(root, "lent_racks", s->lent_racks);
	json_put_int(root, "broken_racks", s->broken_racks);
	json_put_int(root, "reserve_racks", s->reserve_racks);
}

void question_clear(struct question *q, struct answer *answer)
{
	free(q->flags);
	free(q->partition);
	free(answer->chosen);
	free(answer->reason);
}
