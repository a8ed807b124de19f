#include "plugins/failover/restart.h"
#include "common/health/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "common/placement/replan.h"
#include "common/slurm/environment.h"
#include "plugins/ctld/job_env.h"
#include "plugins/failover/hold.h"
#include "plugins/failover/store.h"

/* What the job may not have for this start. */
static bitstr_t *excluded_nodes(const struct failover *failover, const job_record_t *job,
				bool anywhere)
{
	bitstr_t *excluded = bit_alloc(node_record_count);

	if (!anywhere) {
		/* With all spares held, only a job that shares nodes can find more in its racks. */
		if (!(job->details->whole_node & WHOLE_NODE_REQUIRED)) {
			bit_or(excluded, failover->previous);
			racks_add_whole(excluded);
			bit_and_not(excluded, idle_node_bitmap);
		}
		bit_or(excluded, failover->held);
		bit_not(excluded);
	}
	bit_or(excluded, failover->failed);
	if (job->details->exc_node_bitmap)
		bit_or(excluded, job->details->exc_node_bitmap);
	return excluded;
}

/* The topology plugin sees whose restart this is, and mends the old allocation. */
static int allocate(const struct failover *failover, job_record_t *job, bitstr_t *excluded)
{
	struct failover_link *link = &racks_get()->failover;
	job_details_t *details = job->details;
	job_node_select_t selection = {.job_ptr = job};
	bitstr_t *own_exclusion = details->exc_node_bitmap;
	time_t begin_time = details->begin_time, now = time(NULL);
	uint32_t time_limit = job->time_limit, reason = job->state_reason;

	/* Rounded down, the limit cannot run into a reservation that the first start avoided. */
	if (failover->record.end_time)
		job->time_limit = (uint32_t)MAX((failover->record.end_time - now) / 60, 1);
	details->begin_time = now;
	details->exc_node_bitmap = excluded;
	link->restart_job_id = job->job_id;
	link->restart_nodes = failover->previous;

	int rc = select_nodes(&selection, false, false, SLURMDB_JOB_FLAG_SCHED);

	link->restart_job_id = 0;
	link->restart_nodes = NULL;
	FREE_NULL_BITMAP(details->exc_node_bitmap);
	details->exc_node_bitmap = own_exclusion;
	if (rc != SLURM_SUCCESS) {
		details->begin_time = begin_time;
		job->time_limit = time_limit;
		job->state_reason = reason;
		xfree(job->state_desc);
	}
	return rc;
}

void restart_set_end_time(struct failover *failover, job_record_t *job, bool running)
{
	const struct failover_record *record = &failover->record;

	if (failover->end_time_set || !record->end_time)
		return;
	failover->end_time_set = true;
	if (running) {
		acct_policy_alter_job(job, record->time_limit_min);
		job->end_time = job->end_time_exp = record->end_time;
	}
	job->time_limit = record->time_limit_min;

	time_t used = job->start_time + (time_t)record->time_limit_min * 60 - record->end_time;

	job_env_set_number(job, ENV_TIME_USED, (uint32_t)MAX(used, 0));
	last_job_update = time(NULL);
}

static char *describe_replacements(const struct failover *failover, const job_record_t *job)
{
	bool *before = racks_from_bitmap(failover->previous);
	bool *after = racks_from_bitmap(job->node_bitmap);
	char *text = replan_describe(racks_get()->cluster, before, after, ENV_MAX_BYTES);

	free(before);
	free(after);
	return text;
}

/* "n0003 (the reason)", for the first node that failed. */
static void set_failure_variable(const struct failover_record *record, job_record_t *job)
{
	if (!record->failed_count)
		return;

	const char *name = record->failed[0].name, *reason = record->failed[0].reason;

	/* Under PrivateData=nodes, why a node is out is not for users to know. */
	if (slurm_conf.private_data & PRIVATE_DATA_NODES) {
		job_env_set(job, ENV_FAILURE, name);
		return;
	}
	if (verdict_of_reason(reason))
		reason += strlen(REASON_PREFIX);

	char *text = alloc_format("%s (%.200s)", name, reason);

	diag_make_printable(text);
	job_env_set(job, ENV_FAILURE, text);
	free(text);
}

static void launch(struct failover *failover, job_record_t *job)
{
	struct failover_record *record = &failover->record;
	char *replaced = describe_replacements(failover, job);
	const char *summary = *replaced ? replaced : "same nodes";

	job->next_step_id = record->next_step_id;
	job->details->open_mode = OPEN_MODE_APPEND;
	job_env_set_number(job, ENV_FAILOVER_COUNT, record->count);
	job_env_set(job, ENV_REPLACED, replaced);
	set_failure_variable(record, job);
	if (!IS_JOB_CONFIGURING(job)) {
		restart_set_end_time(failover, job, true);
		launch_job(job);
	}
	info("nvl72: failover %u of %pJ took %.2f s: %.400s", record->count, job,
	     (double)(wall_ms() - record->fault_ms) / 1000, summary);
	free(replaced);

	free(record->new_nodes);
	record->new_nodes = alloc_string(job->nodes);
	failover->phase = PHASE_WATCHING;
	failover->restarted_ms = monotonic_ms();
	last_job_update = time(NULL);
	failovers_save(NULL);
	store_save_jobs();
}

bool restart_job(struct failover *failover, job_record_t *job, bool anywhere)
{
	bitstr_t *excluded = excluded_nodes(failover, job, anywhere);
	bitstr_t *held = bit_copy(failover->held);

	hold_change(failover->held, NULL);
	hold_lift(held);

	int rc = allocate(failover, job, excluded);

	hold_restore(held);
	if (rc == SLURM_SUCCESS) {
		launch(failover, job);
	} else {
		debug("nvl72: %pJ cannot restart yet: %s", job, slurm_strerror(rc));
		hold_change(failover->held, held);
	}
	FREE_NULL_BITMAP(held);
	return rc == SLURM_SUCCESS;
}
