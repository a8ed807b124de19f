#include "tools/srackd/slurmctld/calls.h"

#include <errno.h>
#include <slurm/slurmdb.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/link/client.h"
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
void calls_look(struct look *look)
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

void calls_end_look(struct look *look)
{
	slurm_free_node_info_msg(look->nodes);
	slurm_free_job_info_msg(look->jobs);
}

int calls_set_node_state(char *name, uint32_t state, char *reason)
{
	update_node_msg_t update;

	slurm_init_update_node_msg(&update);
	update.node_names = name;
	update.node_state = state;
	update.reason = reason;
	return slurm_update_node(&update) == SLURM_SUCCESS ? 0 : errno;
}

/* The job may have requeued itself, and be running again already. */
int calls_requeue(uint32_t job_id, uint32_t run, bool hold)
{
	job_info_msg_t *jobs = NULL;
	bool same_run = false;

	if (slurm_load_job(&jobs, release_job(job_id), SHOW_ALL) != SLURM_SUCCESS)
		return errno;
	for (uint32_t i = 0; i < jobs->record_count; i++)
		same_run |= jobs->job_array[i].job_id == job_id &&
			    jobs->job_array[i].restart_cnt == run;
	slurm_free_job_info_msg(jobs);
	if (!same_run)
		return 0;

	uint32_t flags = JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0);

	return slurm_requeue(release_job(job_id), flags) == SLURM_SUCCESS ? 0 : errno;
}

void calls_notify_job(uint32_t job_id, char *text)
{
	slurm_notify_job(release_job(job_id), text);
}

/*
 * A frozen node's kernel may still accept connections, so only an answer from slurmd counts. A
 * refusal comes from a live host whose slurmd is away; that is for SlurmdTimeout to judge.
 */
bool calls_probe_node(char *name, const char *address, uint16_t port, int timeout_ms)
{
	int64_t began_ms = monotonic_ms();
	int fd = client_dial(address, port, timeout_ms);
	acct_gather_energy_t *energy = NULL;
	uint16_t sensors = 0;

	if (fd < 0)
		return errno != ETIMEDOUT && errno != EHOSTUNREACH && errno != EHOSTDOWN;
	close(fd);

	int result = slurm_get_node_energy(name, 0, UINT16_MAX, &sensors, &energy);

	slurm_xfree((void **)&energy);
	return result == SLURM_SUCCESS || monotonic_ms() - began_ms < timeout_ms;
}
