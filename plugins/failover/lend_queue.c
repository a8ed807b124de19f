#include "plugins/failover/state.h"

#include "plugins/failover/lend_queue.h"

#include <stdlib.h>

#include "common/base/number.h"
#include "plugins/ctld/translate.h"
#include "plugins/failover/lend_borrowers.h"
#include "plugins/failover/lend_recall.h"
#include "plugins/failover/replacement.h"

/* A look at a job costs up to two plans, under the locks. */
#define MAX_JOBS 16
#define BUDGET_MS 10

struct shortlist {
	job_record_t *jobs[MAX_JOBS + 1];
	uint32_t count;
};

/* Slurm gives these reasons to a job that only the lack of nodes stops. */
static bool is_next(const job_record_t *job)
{
	return job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_NODE_NOT_AVAIL;
}

static bool goes_before(const job_record_t *a, const job_record_t *b)
{
	if (is_next(a) != is_next(b))
		return is_next(a);
	return a->priority > b->priority;
}

static int consider(void *item, void *context)
{
	job_record_t *job = item;
	struct shortlist *list = context;

	if (!IS_JOB_PENDING(job) || IS_JOB_COMPLETING(job) || !job->priority || !job->details ||
	    !job->part_ptr || job->details->begin_time > time(NULL) ||
	    (!job->part_ptr_list && racks_is_lend_partition(job->part_ptr)) ||
	    !(is_next(job) || job->state_reason == WAIT_PRIORITY ||
	      job->state_reason == WAIT_NO_REASON))
		return 0;

	uint32_t place = list->count;

	for (; place && goes_before(job, list->jobs[place - 1]); place--)
		list->jobs[place] = list->jobs[place - 1];
	list->jobs[place] = job;
	list->count = min_u32(list->count + 1, MAX_JOBS);
	return 0;
}

/* In whole nodes like the first that it could have. */
static struct plan_request request_of(job_record_t *job, bitstr_t *eligible)
{
	const struct racks *racks = racks_get();
	const job_details_t *details = job->details;
	uint32_t nodes = max_u32(details->min_nodes, 1), unit = max_u32(details->segment_size, 1);
	int first = 0;
	const node_record_t *node = next_node_bitmap(eligible, &first);

	if (node) {
		nodes = max_u32(nodes, divide_up(details->min_cpus, max_u32(node->cpus_efctv, 1)));
		nodes = max_u32(nodes, divide_up(translate_gpus_per_job(job),
						 racks->cluster->racks[racks->rack_of[first]]
							 .platform->gpus_per_node));
	}
	if (details->req_node_bitmap)
		nodes = max_u32(nodes, (uint32_t)bit_set_count(details->req_node_bitmap));
	if (release_segment(unit, nodes))
		nodes = divide_up(nodes, unit) * unit;
	return translate_plan_request(job, nodes, nodes);
}

static void make_room(job_record_t *job, struct lending_case c)
{
	bitstr_t *eligible = replacement_allowed_nodes(job, 0);
	uint8_t *flags = translate_flags_for(job->part_ptr);
	bool *wanted = alloc_array(c.cluster->nodes.count, sizeof(*wanted));

	bit_and(eligible, racks_get()->in_racks);
	translate_add_flag(flags, eligible, NODE_ELIGIBLE);
	translate_add_flag(flags, job->details->req_node_bitmap, NODE_REQUIRED);
	capacity_add_role_flags(c.cluster, c.roles, flags);
	for (uint32_t n = 0; n < c.cluster->nodes.count; n++) {
		if (flags[n] & NODE_ELIGIBLE && !(flags[n] & NODE_IN_USE) &&
		    bit_test(avail_node_bitmap, racks_get()->slurm_index[n]))
			flags[n] |= NODE_OFFERED;
	}
	c.request = request_of(job, eligible);
	c.is_next = is_next(job);
	if (lending_want(&c, flags, wanted)) {
		lend_borrowers_choose(flags, wanted);

		bitstr_t *nodes = racks_to_bitmap(wanted);

		lend_recall_nodes(nodes, job->job_id);
		FREE_NULL_BITMAP(nodes);
	}
	free(wanted);
	free(flags);
	FREE_NULL_BITMAP(eligible);
}

static int is_ordinary(void *partition, void *unused)
{
	(void)unused;
	return ((part_record_t *)partition)->state_up & PARTITION_SCHED &&
	       !racks_is_lend_partition(partition);
}

static void look_at(job_record_t *job, const struct lending_case *c)
{
	part_record_t *own = job->part_ptr;

	if (job->part_ptr_list)
		job->part_ptr = list_find_first(job->part_ptr_list, is_ordinary, NULL);
	if (job->part_ptr && is_ordinary(job->part_ptr, NULL) && !failovers_find(job->job_id))
		make_room(job, *c);
	job->part_ptr = own;
}

void lend_queue_make_room(void)
{
	/* Where the last look ran out of time, so that every job gets its turn. */
	static uint32_t resume_at;
	struct shortlist list = {0};
	uint32_t borrowers = 0;

	lend_borrowers_list(&borrowers);
	if (borrowers)
		list_for_each_ro(job_list, consider, &list);
	if (!list.count)
		return;

	char *roles = racks_roles();
	bool *reserve = racks_reserve(roles);
	struct lending_case c = {
		.cluster = racks_get()->cluster, .roles = roles, .reserve = reserve};
	int64_t end_ms = monotonic_ms() + BUDGET_MS;
	uint32_t i = resume_at;

	if (i >= list.count)
		i = 0;
	do
		look_at(list.jobs[i], &c);
	while (++i < list.count && monotonic_ms() < end_ms);
	resume_at = i % list.count;
	free(reserve);
	free(roles);
}
