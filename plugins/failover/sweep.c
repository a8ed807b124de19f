#include "plugins/failover/sweep.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "plugins/failover/aborter.h"

/* A step that was still starting misses the first signal. */
#define REPEAT_MS 1000

/* Slurm's own teardown goes on after this. */
#define GIVE_UP_MS 60000

struct sweep {
	struct sweep *next;
	uint32_t job_id;
	time_t start_time; /* tells this run from the next */
	struct caller *aborter;
	int64_t began_ms;
	int64_t aborted_ms;
};

static struct sweep *sweeps;

void sweep_begin(const job_record_t *job, struct caller *aborter)
{
	struct sweep *sweep = sweeps;

	while (sweep && (sweep->job_id != job->job_id || sweep->start_time != job->start_time))
		sweep = sweep->next;
	if (sweep) {
		caller_release(aborter);
		return;
	}
	sweep = alloc_array(1, sizeof(*sweep));
	*sweep = (struct sweep){sweeps, job->job_id, job->start_time, aborter,
				.began_ms = monotonic_ms()};
	sweeps = sweep;
}

/* Returns whether the sweep goes on. */
static bool advance(struct sweep *sweep)
{
	const job_record_t *job = find_job_record(sweep->job_id);
	int64_t now = monotonic_ms();

	if (!job || job->start_time != sweep->start_time || !IS_JOB_COMPLETING(job) ||
	    now - sweep->began_ms > GIVE_UP_MS)
		return false;
	if (job->node_bitmap_cg && now - sweep->aborted_ms >= REPEAT_MS) {
		aborter_send(&sweep->aborter, job);
		sweep->aborted_ms = now;
	}
	return true;
}

static void drop(struct sweep **link)
{
	struct sweep *sweep = *link;

	*link = sweep->next;
	caller_release(sweep->aborter);
	free(sweep);
}

bool sweep_advance(void)
{
	for (struct sweep **link = &sweeps; *link;) {
		if (advance(*link)) {
			link = &(*link)->next;
			continue;
		}
		drop(link);
		queue_job_scheduler();
	}
	return sweeps != NULL;
}

void sweep_forget(void)
{
	while (sweeps)
		drop(&sweeps);
}
