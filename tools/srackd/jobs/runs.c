#include "tools/srackd/jobs/runs.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"
#include "common/slurm/gres.h"
#include "tools/srackd/jobs/checkpoints.h"
#include "tools/srackd/power/jobs.h"
#include "tools/srackd/runtime/journal.h"

static bool is_running(const job_info_t *info)
{
	uint32_t state = info->job_state & JOB_STATE_BASE;

	return state == JOB_RUNNING || state == JOB_SUSPENDED;
}

/* Why a run ended that will be followed by another; moves `*time_ms` back to its fault. */
static const char *requeue_cause(struct job *job, int64_t *time_ms)
{
	const char *cause = job && job->end_cause ? job->end_cause : END_REQUEUE;

	for (uint32_t i = 0; job && !job->preempted && i < job->node_count; i++) {
		const struct node *node = job->nodes[i];
		enum verdict applied = node_applied_verdict(node);

		if (applied >= VERDICT_FAULT && node->failed_wall_ms > job->start_time * 1000 &&
		    node->failed_wall_ms < *time_ms)
			*time_ms = node->failed_wall_ms;
		if (job->end_cause || !node_is_out(node) || strcmp(cause, END_FAULT) == 0)
			continue;
		cause = node_is_down(node) || applied >= VERDICT_FAULT ? END_FAULT : END_SWAP;
	}
	return cause;
}

/* `info` is NULL for a job that Slurm has forgotten. */
static void journal_end(const struct ledger_job *known, struct job *job, const job_info_t *info)
{
	bool finished = !info || (info->job_state & JOB_STATE_BASE) > JOB_SUSPENDED;
	int64_t time_ms = now_wall_ms();

	if (info && (finished || is_running(info)))
		time_ms = (finished ? info->end_time : info->start_time) * 1000;
	if (job && !finished)
		checkpoints_note_requeue(job);

	const char *cause = finished ? END_FINISHED : requeue_cause(job, &time_ms);
	json_object *event = event_create(EVENT_RUN_END, "job %u, run %u, ended: %s", known->id,
					  known->run, cause);

	json_put_int(event, "time_ms", time_ms);
	json_put_int(event, "run", known->run);
	json_put_string(event, "cause", cause);
	journal_add(job_event(event, known->id, known->user));
}

static void journal_start(const job_info_t *info)
{
	json_object *event =
		event_create(EVENT_RUN_START, "job %u, run %u, started on %.300s", info->job_id,
			     info->restart_cnt, info->nodes ? info->nodes : "");

	json_put_int(event, "time_ms", info->start_time * 1000);
	json_put_int(event, "run", info->restart_cnt);
	json_put_int(event, "gpus", gres_count_gpus(info->gres_total));
	json_put_string(event, "name", info->name ? info->name : "");
	journal_add(job_event(event, info->job_id, info->user_id));
}

static void take_nodes(struct job *job, const char *list)
{
	struct names names = {0};

	names_expand(&names, list ? list : "");
	free(job->nodes);
	job->nodes = alloc_array(names.count, sizeof(struct node *));
	job->node_count = names.count;
	for (uint32_t i = 0; i < names.count; i++)
		job->nodes[i] = node_find_or_add(names.name[i]);
	names_clear(&names);
}

static void update_job(struct job *job, const job_info_t *info)
{
	if (job->node_count != info->num_nodes)
		take_nodes(job, info->nodes);
	job->seen_ms = world.polled_ms;
	job->user = info->user_id;
	job->array_id = info->array_job_id;
	job->array_task = info->array_task_id;
	job->gpus = gres_count_gpus(info->gres_total);
	job->requeueable = info->batch_flag && info->requeue;
	job->suspended = (info->job_state & JOB_STATE_BASE) == JOB_SUSPENDED;
	job->preempted = info->preempt_time != 0;
	job->borrows = info->partition &&
		       names_contain(&world.config->lend_partitions.names, info->partition);
	job->start_time = info->start_time;
	job->end_time = info->time_limit == INFINITE ? 0 : info->end_time;
	power_jobs_take(job, info);
}

static void remove_job(struct job *job)
{
	power_jobs_end(job);
	job_remove(job);
}

static void take_job(const job_info_t *info)
{
	const struct ledger_job *known = ledger_find(journal_ledger(), info->job_id);
	bool running = is_running(info),
	     finished = (info->job_state & JOB_STATE_BASE) > JOB_SUSPENDED;
	bool same_run = known && known->running && running && known->run == info->restart_cnt;
	struct job *job = job_find(info->job_id);

	if (known && !same_run && (known->running || (finished && !known->finished)))
		journal_end(known, job, info);
	if (running && !same_run)
		journal_start(info);
	if (job && (!running || job->run != info->restart_cnt)) {
		remove_job(job);
		job = NULL;
	}
	if (running)
		update_job(job ? job : job_add(info->job_id, info->restart_cnt), info);
}

static int by_id(const void *left, const void *right)
{
	return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void end_forgotten_jobs(const job_info_msg_t *jobs)
{
	const struct ledger *ledger = journal_ledger();
	uint32_t *ids = alloc_array(jobs->record_count, sizeof(*ids));

	for (uint32_t i = 0; i < jobs->record_count; i++)
		ids[i] = jobs->job_array[i].job_id;
	qsort(ids, jobs->record_count, sizeof(*ids), by_id);
	for (uint32_t i = 0; i < ledger->count; i++) {
		if (!ledger->jobs[i]->finished &&
		    !bsearch(&ledger->jobs[i]->id, ids, jobs->record_count, sizeof(*ids), by_id))
			journal_end(ledger->jobs[i], NULL, NULL);
	}
	free(ids);
}

void runs_take(const job_info_msg_t *jobs)
{
	for (uint32_t i = 0; i < jobs->record_count; i++)
		take_job(&jobs->job_array[i]);
	end_forgotten_jobs(jobs);
	for (uint32_t i = world.job_count; i-- > 0;) {
		if (world.jobs[i]->seen_ms != world.polled_ms)
			remove_job(world.jobs[i]);
	}
	for (uint32_t i = 0; i < world.node_count; i++)
		world.nodes[i]->job_count = 0;
	for (uint32_t i = 0; i < world.job_count; i++) {
		for (uint32_t n = 0; n < world.jobs[i]->node_count; n++)
			world.jobs[i]->nodes[n]->job_count++;
	}
}
