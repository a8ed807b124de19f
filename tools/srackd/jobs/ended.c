#include "tools/srackd/jobs/ended.h"

#include <stdlib.h>

#include "common/base/number.h"
#include "common/base/sorted.h"
#include "tools/srackd/runtime/now.h"

/* As long as a node keeps an Xid for srackd. */
#define KEPT_MS 600000

static struct {
	struct ended_job **by_id;
	uint32_t count;
} ended;

static int compare_id(const void *id, const void *job)
{
	return compare_u64(*(const uint32_t *)id, ((const struct ended_job *)job)->id);
}

uint32_t ended_count(void)
{
	return ended.count;
}

struct ended_job *ended_at(uint32_t index)
{
	return ended.by_id[index];
}

struct ended_job *ended_find(uint32_t id)
{
	return sorted_find((void **)ended.by_id, ended.count, &id, compare_id);
}

static bool ended_badly(const job_info_t *info, const struct job *job)
{
	uint32_t state = info->job_state & JOB_STATE_BASE;

	if (state != JOB_COMPLETE)
		return state == JOB_FAILED;
	if (job && job->ending.reported)
		return job->ending.broke;
	/* Slurm keeps the steps' worst exit code through a requeue, so only a first run's is its
	 * own. */
	return info->restart_cnt == 0 && info->derived_ec != 0;
}

static void add_nodes(struct ended_job *job, const char *list)
{
	struct names names = {0};

	names_expand(&names, list ? list : "");
	for (uint32_t n = 0; n < names.count; n++) {
		job->nodes = alloc_grow(job->nodes, job->node_count, sizeof(struct node *));
		job->nodes[job->node_count++] = node_find_or_add(names.name[n]);
	}
	names_clear(&names);
}

static void add_component(const job_info_t *info)
{
	struct ended_job *leader = ended_find(info->het_job_id);

	if (!leader || info->job_id <= leader->last_component)
		return;
	leader->last_component = info->job_id;
	add_nodes(leader, info->nodes);
}

void ended_take(const job_info_t *info, const struct job *job)
{
	int64_t age_ms = now_wall_ms() - info->end_time * 1000;

	if (info->het_job_id && info->het_job_id != info->job_id) {
		add_component(info);
		return;
	}
	/* The clock may have been set since; srackd's own knowledge does not depend on it. */
	if (job && (age_ms < 0 || age_ms > ms_since(job->slurm.seen_ms)))
		age_ms = ms_since(job->slurm.seen_ms);
	if (!info->batch_flag || !info->requeue || age_ms >= KEPT_MS || !ended_badly(info, job) ||
	    ended_find(info->job_id))
		return;

	struct ended_job *added = alloc_array(1, sizeof(*added));

	*added = (struct ended_job){.id = info->job_id,
				    .run = info->restart_cnt,
				    .user = info->user_id,
				    .ended_ms = now_ms() - (age_ms > 0 ? age_ms : 0),
				    .is_dated = age_ms >= 0};
	add_nodes(added, info->nodes);
	ended.by_id = (struct ended_job **)sorted_insert((void **)ended.by_id, &ended.count,
							 &added->id, added, compare_id);
}

void ended_forget(uint32_t id)
{
	struct ended_job *job = ended_find(id);

	if (!job)
		return;
	sorted_remove((void **)ended.by_id, &ended.count, &id, compare_id);
	free(job->nodes);
	free(job);
}

void ended_prune(void)
{
	for (uint32_t i = ended.count; i-- > 0;) {
		if (ms_since(ended.by_id[i]->ended_ms) >= KEPT_MS)
			ended_forget(ended.by_id[i]->id);
	}
}

void ended_clear(void)
{
	while (ended.count)
		ended_forget(ended.by_id[ended.count - 1]->id);
	free(ended.by_id);
	ended.by_id = NULL;
}
