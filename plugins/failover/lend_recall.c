#include "plugins/failover/lend_recall.h"

#include <signal.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "plugins/ctld/components.h"
#include "plugins/failover/lend_borrowers.h"
#include "plugins/failover/sweep.h"

/* Time for the job that wanted a node to start, before another borrower may have it. */
#define KEEP_CLEAR_S 30

struct recall {
	struct recall *next;
	uint32_t job_id;
	uint32_t for_job_id;
	time_t start_time; /* tells this run from the next */
	int64_t due_ms;
};

static struct recall *recalls;

static void begin(uint32_t job_id, uint32_t for_job_id)
{
	job_record_t *job = find_job_record(job_id);
	struct recall *recall = recalls;

	while (recall && recall->job_id != job_id)
		recall = recall->next;
	if (recall || !job ||
	    !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) || IS_JOB_COMPLETING(job)))
		return;
	recall = alloc_array(1, sizeof(*recall));
	*recall = (struct recall){recalls, job_id, for_job_id, job->start_time,
				  .due_ms = monotonic_ms()};
	recalls = recall;
	if (!IS_JOB_RUNNING(job) || IS_JOB_CONFIGURING(job))
		return;
	/* srackd sees this, and asks the job for a checkpoint. */
	job->preempt_time = last_job_update = time(NULL);
	recall->due_ms += 1000 * (int64_t)racks_get()->config->lend_grace_s;
}

bool lend_recall_nodes(bitstr_t *nodes, uint32_t for_job_id)
{
	struct racks *racks = racks_get();
	uint32_t count = 0;
	const struct borrower *borrowers = lend_borrowers_list(&count);
	node_record_t *node;
	bool any = false;

	for (int i = 0; racks_are_lent() && (node = next_node_bitmap(nodes, &i)); i++) {
		if (!racks_node_is_lent(node))
			continue;
		racks->recalled_until[i] = time(NULL) + racks->config->lend_grace_s + KEEP_CLEAR_S;
		any = true;
	}
	for (const struct borrower *b = borrowers; any && b < borrowers + count; b++) {
		for (uint32_t n = 0; n < b->node_count; n++) {
			if (bit_test(nodes, racks->slurm_index[b->nodes[n]])) {
				begin(b->job_id, for_job_id);
				break;
			}
		}
	}
	return any;
}

/* As Slurm's own preemption does, it ends a job that may not be requeued. */
static void evict(const struct recall *recall, job_record_t *job)
{
	bool requeued = release_requeue(components_leader_id(job), true) == SLURM_SUCCESS;

	if (!requeued)
		job_signal(job, SIGKILL, 0, slurm_conf.slurm_user_id, true);
	info("nvl72: borrower %pJ is %s for JobId=%u", job, requeued ? "requeued" : "ended",
	     recall->for_job_id);
}

/* Returns whether the recall goes on. */
static bool advance(struct recall *recall)
{
	job_record_t *job = find_job_record(recall->job_id);
	int64_t now = monotonic_ms();

	if (!job || job->start_time != recall->start_time) {
		queue_job_scheduler();
		return false;
	}
	if (now >= recall->due_ms && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)))
		evict(recall, job);
	if (!IS_JOB_COMPLETING(job))
		return now < recall->due_ms && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job));
	sweep_begin(job, NULL);
	return false;
}

static void drop(struct recall **link)
{
	struct recall *recall = *link;

	*link = recall->next;
	free(recall);
}

bool lend_recall_advance(void)
{
	for (struct recall **link = &recalls; *link;) {
		if (advance(*link)) {
			link = &(*link)->next;
			continue;
		}
		drop(link);
	}
	return recalls != NULL;
}

void lend_recall_forget(void)
{
	while (recalls)
		drop(&recalls);
}
