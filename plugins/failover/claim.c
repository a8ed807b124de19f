#include "plugins/failover/claim.h"

#include <src/common/assoc_mgr.h>
#include <src/slurmctld/licenses.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* Taking a function's address binds it at the load, and only slurmctld has these. */
#pragma weak acct_policy_job_begin
#pragma weak acct_policy_job_fini

/* Ids and names, since the job may change and any of these records may be deleted meanwhile. */
struct claim {
	uint32_t job_id;
	uint32_t array_id; /* 0 outside an array */
	uint32_t user_id;
	uint32_t assoc_id;
	uint32_t qos_id;
	char *partition;
	bitstr_t *nodes;
	uint64_t *tres; /* NULL if no limits are charged */
	int tres_count;
	list_t *licenses;
};

typedef void limit_change(job_record_t *job, bool assoc_locked);

/* Slurm charges a stand-in for the job. That has no time limit and no age, so it adds no usage. */
static bool change_limits(const struct claim *claim, limit_change *change)
{
	slurmdb_assoc_rec_t assoc = {.id = claim->assoc_id};
	slurmdb_qos_rec_t qos = {.id = claim->qos_id};
	job_details_t details = {0};
	job_resources_t resources = {.node_bitmap = claim->nodes};
	job_record_t job = {
		.magic = JOB_MAGIC,
		.job_id = claim->job_id,
		.array_task_id = NO_VAL,
		.job_state = JOB_COMPLETE,
		.user_id = claim->user_id,
		.assoc_id = claim->assoc_id,
		.qos_id = claim->qos_id,
		.part_ptr = find_part_record(claim->partition),
		.details = &details,
		.job_resrcs = &resources,
		.start_time = time(NULL),
	};

	job.end_time = job.end_time_exp = job.start_time;
	assoc_mgr_fill_in_assoc(acct_db_conn, &assoc, accounting_enforce, &job.assoc_ptr, false);
	if (claim->qos_id)
		assoc_mgr_fill_in_qos(acct_db_conn, &qos, accounting_enforce, &job.qos_ptr, false);
	if (!job.assoc_ptr || job.assoc_ptr->uid != job.user_id)
		return false;
	job.tres_alloc_cnt = alloc_array((size_t)slurmctld_tres_cnt, sizeof(uint64_t));
	memcpy(job.tres_alloc_cnt, claim->tres,
	       (size_t)MIN(claim->tres_count, slurmctld_tres_cnt) * sizeof(uint64_t));
	change(&job, false);
	free(job.tres_alloc_cnt);
	return true;
}

static void take_limits(struct claim *claim, const job_record_t *job)
{
	/* After a restart of slurmctld, only the request may be left. */
	const uint64_t *tres = job->tres_req_cnt;

	if (job->tres_alloc_cnt && job->node_cnt == (uint32_t)bit_set_count(claim->nodes))
		tres = job->tres_alloc_cnt;
	if (!(accounting_enforce & ACCOUNTING_ENFORCE_LIMITS) || !tres || !claim->assoc_id)
		return;
	claim->tres_count = slurmctld_tres_cnt;
	claim->tres = alloc_array((size_t)claim->tres_count, sizeof(*tres));
	memcpy(claim->tres, tres, (size_t)claim->tres_count * sizeof(*tres));
	if (change_limits(claim, acct_policy_job_begin))
		return;
	free(claim->tres);
	claim->tres = NULL;
}

/* Returns whether the licence is to be left out. */
static int prepare_license(void *item, void *only_one)
{
	licenses_t *license = item;

	license->used = 0;
	return !release_pin_license(license, *(bool *)only_one);
}

static int is_unused(void *item, void *unused)
{
	(void)unused;
	return ((licenses_t *)item)->used == 0;
}

static void take_licenses(struct claim *claim, const job_record_t *job)
{
	if (!job->license_list)
		return;

	bool only_one = list_count(job->license_list) == 1;

	claim->licenses = license_copy(job->license_list);
	list_delete_all(claim->licenses, prepare_license, &only_one);

	job_record_t holder = {
		.magic = JOB_MAGIC, .job_id = claim->job_id, .license_list = claim->licenses};

	license_job_get(&holder, true);
	list_delete_all(claim->licenses, is_unused, NULL);
}

/* NULL if there is none. */
static uint32_t *running_tasks(uint32_t array_id)
{
	job_record_t *array = array_id ? find_job_record(array_id) : NULL;

	if (!array || !array->array_recs)
		return NULL;
	return &array->array_recs->tot_run_tasks;
}

struct claim *claim_take(job_record_t *job, bitstr_t *nodes)
{
	struct claim *claim = alloc_array(1, sizeof(*claim));
	uint32_t *tasks = running_tasks(job->array_job_id);

	*claim = (struct claim){
		.job_id = job->job_id,
		.user_id = job->user_id,
		.assoc_id = job->assoc_id,
		.qos_id = job->qos_id,
		.partition = alloc_string(job->part_ptr ? job->part_ptr->name : ""),
		.nodes = bit_copy(nodes),
	};
	if (tasks) {
		claim->array_id = job->array_job_id;
		++*tasks;
	}
	take_limits(claim, job);
	take_licenses(claim, job);
	return claim;
}

void claim_release(struct claim *claim)
{
	if (!claim)
		return;

	uint32_t *tasks = running_tasks(claim->array_id);
	job_record_t holder = {
		.magic = JOB_MAGIC, .job_id = claim->job_id, .license_list = claim->licenses};

	if (tasks && *tasks)
		--*tasks;
	if (claim->tres)
		change_limits(claim, acct_policy_job_fini);
	if (claim->licenses)
		license_job_return(&holder);
	claim_forget(claim);
}

void claim_forget(struct claim *claim)
{
	if (!claim)
		return;
	FREE_NULL_LIST(claim->licenses);
	FREE_NULL_BITMAP(claim->nodes);
	free(claim->partition);
	free(claim->tres);
	free(claim);
}
