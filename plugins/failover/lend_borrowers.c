#include "plugins/failover/lend_borrowers.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"

#define SURVEY_MS 200

static struct {
	struct borrower *list;
	uint32_t count;
	int64_t surveyed_ms;
	uint32_t layout_version; /* that their nodes are numbered by */
} known;

void lend_borrowers_forget(void)
{
	for (uint32_t i = 0; i < known.count; i++)
		free(known.list[i].nodes);
	free(known.list);
	known.list = NULL;
	known.count = 0;
	known.surveyed_ms = 0;
}

/* The nodes that the job runs on or is leaving; NULL if there are none. */
static bitstr_t *nodes_in_use(const job_record_t *job)
{
	if (IS_JOB_COMPLETING(job))
		return job->node_bitmap_cg;
	if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
		return job->node_bitmap;
	return NULL;
}

static int note_job(void *item, void *ordinary)
{
	const job_record_t *job = item;
	struct racks *racks = racks_get();
	bitstr_t *nodes = nodes_in_use(job);

	if (nodes && !racks_is_lend_partition(job->part_ptr))
		bit_or(ordinary, nodes);
	if (!nodes || !racks_is_lend_partition(job->part_ptr))
		return 0;
	known.list = alloc_grow(known.list, known.count, sizeof(*known.list));

	struct borrower *borrower = &known.list[known.count++];

	borrower->job_id = job->job_id;
	borrower->recalled = job->preempt_time || IS_JOB_COMPLETING(job);
	for (int i = 0; next_node_bitmap(nodes, &i); i++) {
		if (racks->node_of[i] < 0)
			continue;
		borrower->nodes =
			alloc_grow(borrower->nodes, borrower->node_count, sizeof(uint32_t));
		borrower->nodes[borrower->node_count++] = (uint32_t)racks->node_of[i];
		racks->borrowed[i] = true;
	}
	return 0;
}

void lend_borrowers_survey(void)
{
	struct racks *racks = racks_get();

	if (!racks_are_lent() ||
	    (known.layout_version == racks->layout_version && known.surveyed_ms &&
	     monotonic_ms() - known.surveyed_ms < SURVEY_MS))
		return;

	bitstr_t *ordinary = bit_alloc(node_record_count);

	lend_borrowers_forget();
	memset(racks->borrowed, 0, (size_t)node_record_count * sizeof(*racks->borrowed));
	list_for_each_ro(job_list, note_job, ordinary);
	for (int i = 0; next_node_bitmap(ordinary, &i); i++) {
		racks->borrowed[i] = false;
		racks->recalled_until[i] = 0;
	}
	known.surveyed_ms = monotonic_ms();
	known.layout_version = racks->layout_version;
	FREE_NULL_BITMAP(ordinary);
}

const struct borrower *lend_borrowers_list(uint32_t *count)
{
	if (known.layout_version != racks_get()->layout_version)
		lend_borrowers_forget();
	*count = known.count;
	return known.list;
}

void lend_borrowers_choose(const uint8_t *flags, bool *chosen)
{
	uint32_t count = 0;
	const struct borrower *list = lend_borrowers_list(&count);
	struct borrower *copy = alloc_array(count, sizeof(*copy));

	for (uint32_t i = 0; i < count; i++)
		copy[i] = list[i];
	lending_recall_fewest(racks_get()->cluster, copy, count, flags, chosen);
	free(copy);
}
