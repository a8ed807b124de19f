#include "plugins/failover/wake.h"

#include "plugins/ctld/racks.h"

#include "common/base/clock.h"

/* By then each srun has asked again by itself. */
#define WATCH_MS 300000

/* It walks through all of Slurm's jobs. */
#define PAUSE_MS 1000

static int64_t until_ms, woken_ms;
static int nodes_up;

void wake_begin(void)
{
	until_ms = monotonic_ms() + WATCH_MS;
	nodes_up = bit_set_count(up_node_bitmap);
}

static int wake_step(void *entry, void *unused)
{
	step_record_t *step = entry;

	(void)unused;
	if (step->state == JOB_PENDING)
		srun_step_signal(step, 0);
	return 0;
}

static int wake_job(void *entry, void *unused)
{
	job_record_t *job = entry;

	if (IS_JOB_RUNNING(job) && job->step_list && job->node_bitmap &&
	    bit_super_set(job->node_bitmap, up_node_bitmap))
		list_for_each(job->step_list, wake_step, unused);
	return 0;
}

static bool any_unregistered(void)
{
	node_record_t *node;

	for (int i = 0; (node = next_node(&i)); i++) {
		if (IS_NODE_UNKNOWN(node))
			return true;
	}
	return false;
}

bool wake_advance(void)
{
	if (monotonic_ms() >= until_ms)
		return false;
	if (monotonic_ms() - woken_ms < PAUSE_MS)
		return true;
	if (nodes_up != bit_set_count(up_node_bitmap)) {
		list_for_each(job_list, wake_job, NULL);
		woken_ms = monotonic_ms();
	}
	nodes_up = bit_set_count(up_node_bitmap);
	if (!any_unregistered())
		until_ms = 0;
	return until_ms != 0;
}
