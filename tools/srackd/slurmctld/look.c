#include "tools/srackd/slurmctld/look.h"

#include <errno.h>
#include <slurm/slurmdb.h>

#include "common/base/clock.h"
#include "tools/srackd/runtime/primary.h"

static bool load_partitions(struct partitions *partitions, struct priorities *priorities)
{
	partition_info_msg_t *answer = NULL;

	if (slurm_load_partitions(0, &answer, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < answer->record_count; i++) {
		const partition_info_t *info = &answer->partition_array[i];

		partitions_add(partitions, info->name, info->node_inx);
		priorities_add_partition(priorities, info->name, info->priority_tier);
	}
	slurm_free_partition_info_msg(answer);
	return true;
}

/* From slurmctld's copy, so that slurmdbd may be down. */
static bool load_qos(struct priorities *priorities)
{
	assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
	assoc_mgr_info_msg_t *answer = NULL;

	if (!slurm_conf.accounting_storage_type)
		return true;
	if (slurm_load_assoc_mgr_info(&request, &answer) != SLURM_SUCCESS)
		return false;
	for (slurmdb_qos_rec_t *qos;
	     answer && answer->qos_list && (qos = slurm_list_pop(answer->qos_list));) {
		priorities_add_qos(priorities, qos->name, qos->priority);
		slurmdb_destroy_qos_rec(qos);
	}
	slurm_free_assoc_mgr_info_msg(answer);
	return true;
}

/* After an error, those of the last look stay. */
static void look_at_partitions(struct look *look)
{
	struct partitions *partitions = partitions_create();
	struct priorities *priorities = priorities_create();

	if (!load_partitions(partitions, priorities) || !load_qos(priorities)) {
		partitions_destroy(partitions);
		priorities_destroy(priorities);
		return;
	}
	priorities_finish(priorities);
	look->partitions = partitions;
	look->priorities = priorities;
}

static bool check_load(int result, struct diag *diag)
{
	if (result == SLURM_SUCCESS || errno == SLURM_NO_CHANGE_IN_DATA)
		return true;
	return diag_fail(diag, "cannot ask slurmctld: %s", slurm_strerror(errno));
}

/* Nodes come second: a job that has just ended is then seen with the node that ended it. */
void look_take(struct look *look)
{
	uint16_t shown = SHOW_ALL | SHOW_LOCAL;

	look->began_ms = monotonic_ms();
	look->in_charge = primary_is_local(true);
	if (!check_load(slurm_load_jobs(look->jobs_since, &look->jobs, shown | SHOW_DETAIL),
			&look->diag))
		return;
	if (!check_load(slurm_load_node(look->nodes_since, &look->nodes, shown), &look->diag))
		return;
	if (look->wants_racks && !live_racks_load(&look->racks, &look->diag))
		return;
	if (look->jobs || look->wants_racks)
		look_at_partitions(look);
}

void look_end(struct look *look)
{
	slurm_free_node_info_msg(look->nodes);
	slurm_free_job_info_msg(look->jobs);
}
