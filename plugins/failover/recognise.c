#include "plugins/failover/recognise.h"

#include "common/failover/failover.h"
#include "common/failover/mark.h"
#include "common/slurm/environment.h"
#include "plugins/ctld/job_env.h"
#include "plugins/ctld/layout.h"
#include "plugins/failover/hold.h"
#include "plugins/failover/replacement.h"
#include "plugins/failover/restart.h"
#include "plugins/failover/teardown.h"

/* The job is pending already when a launch or a script failed, and NODE_FAIL when a node did. */
static bool is_requeued(const job_record_t *job)
{
	/* With COMPLETING, NODE_FAIL is the end of a job that may not be requeued. */
	return job->batch_flag &&
	       (IS_JOB_PENDING(job) || (IS_JOB_NODE_FAILED(job) && !IS_JOB_COMPLETING(job)));
}

/* Slurm has already set end_time to now. Returns 0 for a job without a limit. */
static time_t planned_end(const job_record_t *job)
{
	if (job->time_limit == INFINITE || job->time_limit == NO_VAL)
		return 0;
	return job->start_time + (time_t)job->time_limit * 60 + job->tot_sus_time -
	       job_env_number(job, ENV_TIME_USED);
}

static struct ending describe_ending(const job_record_t *job, time_t end_time, bool just_restarted)
{
	bitstr_t *required = job->details->req_node_bitmap;
	struct ending ending = {
		.requeued = is_requeued(job),
		.preempted = job->preempt_time != 0,
		.borrower = racks_is_lend_partition(job->part_ptr),
		.suspended = job->suspend_time && job->suspend_time == job->end_time,
		.coupled = job->het_job_id || job->fed_details,
		.outside_racks = !bit_super_set(job->node_bitmap, racks_get()->in_racks),
		.launch_expired = just_restarted && IS_JOB_PENDING(job) && !IS_JOB_REQUEUED(job),
		.time_left_s = INT64_MAX,
	};
	node_record_t *node;

	if (end_time)
		ending.time_left_s = end_time - time(NULL);
	for (int i = 0; ending.requeued && (node = next_node_bitmap(job->node_bitmap, &i)); i++) {
		if (racks_node_is_out(node)) {
			ending.lost_node = true;
			ending.lost_required |= required && bit_test(required, i);
		}
	}
	return ending;
}

/* The old run's srun cancels its step by number when its node wakes, so no number is used again. */
static uint32_t first_unused_step(const job_record_t *job)
{
	uint32_t next = job->next_step_id;

	if (job->start_time <= slurmctld_config.boot_time)
		next += FORGOTTEN_STEPS;
	if (next >= slurm_conf.max_step_cnt / 2)
		return 0;
	return next;
}

/* Slurm counts the restart before this hook, except after a node failure. */
static uint32_t next_run(const job_record_t *job)
{
	if (IS_JOB_NODE_FAILED(job))
		return job->restart_cnt + 1U;
	return job->restart_cnt;
}

/* Returns whether srackd has marked the run that is ending. */
static bool take_mark(job_record_t *job, struct mark *mark)
{
	bool marked = mark_decode(job_env_text(job, JOB_ENV_MARK), mark) &&
		      mark->job_id == job->job_id && mark->run + 1 == next_run(job) &&
		      time(NULL) <= mark->until_s;

	if (!marked)
		mark_clear(mark);
	job_env_set(job, JOB_ENV_MARK, NULL);
	return marked;
}

/* Its own go first, since the job is told of the first. */
static void avoid_marked_nodes(struct failover *failover, const struct mark *mark)
{
	bitstr_t *nodes = NULL;
	node_record_t *node;

	if (!mark->without || !*mark->without)
		return;
	node_name2bitmap(mark->without, true, &nodes, NULL);
	bit_and_not(nodes, failover->failed);
	bit_or(failover->failed, nodes);
	for (int own = 1; own >= 0; own--) {
		for (int i = 0; (node = next_node_bitmap(nodes, &i)); i++) {
			if (bit_test(failover->previous, i) == own)
				record_add_failed(&failover->record, node->name, OUTAGE_OVER,
						  mark->reason, wall_ms());
		}
	}
	FREE_NULL_BITMAP(nodes);
}

static void begin(job_record_t *job, time_t end_time, const struct mark *mark)
{
	struct failover_record record = {
		.job_id = job->job_id,
		.run = next_run(job),
		.count = job_env_number(job, ENV_FAILOVER_COUNT) + 1,
		.fault_ms = wall_ms(),
		.end_time = end_time,
		.time_limit_min = job->time_limit,
		.next_step_id = first_unused_step(job),
		.partition = alloc_string(job->part_ptr->name),
		.previous_nodes = alloc_string(job->nodes),
	};
	struct failover *failover = failovers_add(&record, bit_copy(job->node_bitmap));
	node_record_t *node;

	failover_note_outages(failover);
	avoid_marked_nodes(failover, mark);
	failovers_save(failover);
	for (int i = 0; (node = next_node_bitmap(failover->failed, &i)); i++)
		replacement_note_failure(node, job->job_id);
	hold_back_job(job);
	replacement_choose_and_hold(failover, job);
	teardown_skip_down_nodes(job);
}

bool recognise_ending(job_record_t *job)
{
	/*
	 * While it reads its state, slurmctld ends jobs that were ending before; replay sees to
	 * them.
	 */
	if (!racks_get()->cluster || racks_get()->failover.replay_pending || !job->details ||
	    !job->node_bitmap || !job->nodes || !job->part_ptr)
		return false;

	struct failover *earlier = failovers_find(job->job_id);

	layout_refresh();

	/* The replay of a record is ending a run that Slurm's saved state still had. */
	if (earlier && earlier->phase == PHASE_HOLDING) {
		teardown_skip_down_nodes(job);
		return true;
	}
	if (earlier)
		restart_set_end_time(earlier, job, false);

	time_t end_time = planned_end(job);
	struct ending ending = describe_ending(job, end_time, earlier != NULL);
	struct mark mark;

	ending.marked = take_mark(job, &mark);

	bool fails_over = failover_should_begin(&ending);

	job_env_set(job, ENV_REPLACED, NULL);
	job_env_set(job, ENV_FAILURE, NULL);
	job_env_set(job, ENV_TIME_USED, NULL);
	if (ending.borrower && job->preempt_time)
		teardown_skip_down_nodes(job);
	if (earlier)
		failovers_remove(earlier);
	if (fails_over)
		begin(job, end_time, &mark);
	else if (earlier)
		failovers_save(NULL);
	mark_clear(&mark);
	return fails_over;
}
