#include "tools/srackd/slurmctld/look.h"

#include <errno.h>
#include <slurm/slurmdb.h>

#include "common/base/clock.h"
#include "tools/srackd/runtime/primary.h"
#include "tools/srackd/slurmctld/look_jobs.h"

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

static bool is_just_waiting(uint32_t state)
{
	return (state & JOB_STATE_BASE) == JOB_PENDING && !(state & JOB_COMPLETING);
}

static void find_jobs(struct look *look)
{
	job_state_response_msg_t *states = NULL;
	int error = slurm_load_job_state(0, NULL, &states);

	if (error || !states) {
		diag_fail(&look->diag, "cannot ask slurmctld: %s",
			  slurm_strerror(error > 0 ? error : errno));
		return;
	}
	for (uint32_t i = 0; i < states->jobs_count; i++) {
		if (!is_just_waiting(states->jobs[i].state))
			look_add_job(look, states->jobs[i].job_id);
	}
	slurm_free_job_state_response_msg(states);
}

/* Asking for no job at all tells whether any has changed, and slurmctld's time. */
void look_survey(struct look *look)
{
	job_info_msg_t *none = NULL;

	look->began_ms = monotonic_ms();
	look->in_charge = primary_is_local(true);
	if (check_load(look_jobs_load(look->jobs_since, NULL, 0, &none), &look->diag) && none) {
		look->surveyed_at = none->last_update;
		slurm_free_job_info_msg(none);
		find_jobs(look);
	}
	look->surveyed_ms = monotonic_ms();
}

/* They are dated by the survey, so that the next look finds a job that has started since. */
static bool load_jobs(struct look *look)
{
	if (!check_load(look_jobs_load(0, look->job_ids, look->job_id_count, &look->jobs),
			&look->diag))
		return false;
	if (look->jobs)
		look->jobs->last_update = look->surveyed_at;
	return true;
}

/* Nodes come second: a job that has just ended is then seen with the node that ended it. */
void look_take(struct look *look)
{
	uint16_t shown = SHOW_ALL | SHOW_LOCAL;

	look->waited_ms = monotonic_ms() - look->surveyed_ms;
	if (look->diag.error[0] || (look->surveyed_at && !load_jobs(look)))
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
