#include "plugins/topology/backfill.h"

#include <stdlib.h>

#include "common/placement/capacity.h"
#include "plugins/ctld/racks.h"

/* Guarded by the job write lock, under which Slurm always selects nodes. */
static struct {
	pthread_t thread;
	uint32_t cycle;
	time_t last_cycle_at; /* the counter starts again with Slurm's statistics */
	uint32_t layout_version;
	uint32_t node_count;
	uint32_t *job_ids; /* for each node, the first job planned on it; NULL before any */
} plans;

bool backfill_is_asking(const job_record_t *job)
{
	return job->bit_flags & BACKFILL_TEST;
}

static bool plans_are_current(void)
{
	return plans.job_ids && pthread_equal(plans.thread, pthread_self()) &&
	       plans.cycle == slurmctld_diag_stats.bf_cycle_counter &&
	       plans.last_cycle_at == slurmctld_diag_stats.bf_when_last_cycle &&
	       plans.layout_version == racks_get()->layout_version;
}

void backfill_note_plan(const job_record_t *job, const bool *chosen)
{
	if (!plans_are_current()) {
		free(plans.job_ids);
		plans.thread = pthread_self();
		plans.cycle = slurmctld_diag_stats.bf_cycle_counter;
		plans.last_cycle_at = slurmctld_diag_stats.bf_when_last_cycle;
		plans.layout_version = racks_get()->layout_version;
		plans.node_count = racks_get()->cluster->nodes.count;
		plans.job_ids = alloc_array(plans.node_count, sizeof(*plans.job_ids));
	}
	for (uint32_t n = 0; n < plans.node_count; n++) {
		if (chosen[n] && !plans.job_ids[n])
			plans.job_ids[n] = job->job_id;
	}
}

/* The main scheduler keeps just the named nodes for a job with -w, by hiding them from later jobs.
 */
static void add_hidden_plans(uint8_t *flags)
{
	const struct racks *racks = racks_get();

	for (uint32_t n = 0; n < racks->cluster->nodes.count; n++) {
		if (flags[n] & (NODE_OFFERED | NODE_IN_USE))
			continue;

		const node_record_t *node = node_record_table_ptr[racks->slurm_index[n]];

		if (node && node->node_state & NODE_STATE_PLANNED &&
		    !bit_test(avail_node_bitmap, node->index) && racks_node_role(node) == ROLE_IDLE)
			flags[n] |= NODE_IN_USE;
	}
}

void backfill_add_plans(const job_record_t *job, uint8_t *flags)
{
	if (!plans_are_current()) {
		add_hidden_plans(flags);
		return;
	}
	for (uint32_t n = 0; n < plans.node_count; n++) {
		if (plans.job_ids[n] && plans.job_ids[n] != job->job_id &&
		    !(flags[n] & NODE_OFFERED))
			flags[n] |= NODE_IN_USE;
	}
}
