#include "plugins/failover/state.h"

#include "plugins/failover/advance.h"

#include <stdlib.h>

#include "common/failover/failover.h"
#include "plugins/failover/hold.h"
#include "plugins/failover/lend_recall.h"
#include "plugins/failover/replacement.h"
#include "plugins/failover/restart.h"
#include "plugins/failover/store.h"
#include "plugins/failover/teardown.h"

/* Most failovers are over in two seconds; a slow one must not keep taking the write locks. */
#define EAGER_FOR_MS 3000
#define EAGER_TICK_MS 20
#define PATIENT_TICK_MS 200
#define WATCH_TICK_MS 1000

#define REPLAN_MS 500
#define RETRY_MS 1000
#define RESPONSE_WAIT_MS 5000

/* Slurm's next ping of a resumed node waits for the last one, which a dead node draws out. */
#define LAST_SPARE_WAIT_MS 60000

/* A slow disk must not hold up the job. */
#define RECORD_WAIT_MS 1000

/* Beyond Slurm's saving of its state, and the timeout of a launch sent to a dead node. */
#define WATCH_MS 60000

static bool is_on_record(const struct failover *failover)
{
	return store_has_written(failover->record_version) ||
	       monotonic_ms() - failover->recorded_ms >= RECORD_WAIT_MS;
}

static void follow_nodes(struct failover *failover, job_record_t *job)
{
	bitstr_t *newly_failed = bit_copy(failover->failed);
	node_record_t *node;

	if (failover_note_outages(failover))
		failovers_save(NULL);
	bit_not(newly_failed);
	bit_and(newly_failed, failover->failed);
	for (int i = 0; (node = next_node_bitmap(newly_failed, &i)); i++) {
		replacement_note_failure(node, job->job_id);
		if (IS_NODE_DOWN(node) && bit_test(failover->previous, i))
			teardown_abort_once(job, node);
	}

	bool unsettled =
		!failover->has_replacement || !bit_super_set(failover->held, avail_node_bitmap);

	if (bit_ffs(newly_failed) >= 0 ||
	    (unsettled && monotonic_ms() - failover->planned_ms >= REPLAN_MS))
		replacement_choose_and_hold(failover, job);
	FREE_NULL_BITMAP(newly_failed);
}

/* slurmd refuses a credential made in the second in which it revoked the job's last one. */
static bool credentials_are_fresh(struct failover *failover, const job_record_t *job)
{
	/* The first kill message is made after the hook; a repeated one sets time_last_active. */
	if (!failover->revoked_at)
		failover->revoked_at = time(NULL);
	return time(NULL) > MAX(failover->revoked_at, job->time_last_active);
}

/* A held node that does not respond gets a moment; then the restart looks for another. */
static bool awaits_response(struct failover *failover)
{
	if (bit_super_set(failover->held, avail_node_bitmap))
		return false;
	if (!failover->awaited_since_ms)
		failover->awaited_since_ms = monotonic_ms();
	return monotonic_ms() - failover->awaited_since_ms < RESPONSE_WAIT_MS;
}

static bool nodes_are_clean(struct failover *failover, job_record_t *job)
{
	bool fresh = credentials_are_fresh(failover, job);
	bool lent = lend_recall_nodes(failover->held, job->job_id);

	return teardown_advance(failover, job, is_on_record(failover)) && fresh && !lent &&
	       monotonic_ms() >= failover->not_before_ms && !hold_any_completing(failover->held) &&
	       !replacement_has_fresh_return(failover) && !awaits_response(failover);
}

/* The record says that the run may have started before it does, so a crash never starts it twice.
 */
static void announce_launch(struct failover *failover, job_record_t *job)
{
	struct failover_record *record = &failover->record;

	replacement_choose_and_hold(failover, job);

	char *nodes = bitmap2node_name(failover->held);

	free(record->new_nodes);
	record->new_nodes = alloc_string(nodes);
	record->run = job->restart_cnt;
	record->launched = true;
	failovers_save(failover);
	xfree(nodes);
}

static void try_restart(struct failover *failover, job_record_t *job)
{
	if (!failover->record.launched) {
		announce_launch(failover, job);
		return;
	}
	if (!is_on_record(failover) || restart_job(failover, job, failover->no_place_since_ms != 0))
		return;

	int64_t now = monotonic_ms();

	failover->not_before_ms = failover->no_place_since_ms ? now + RETRY_MS : now;
	if (!failover->no_place_since_ms)
		failover->no_place_since_ms = now;
}

/* The time for which it has been certain that the job has nowhere to go. */
static int64_t no_replacement_ms(const struct failover *failover, int64_t now)
{
	bool may_yet_answer = failover->has_replacement && failover->awaited_since_ms &&
			      now - failover->awaited_since_ms < LAST_SPARE_WAIT_MS;

	return failover->no_place_since_ms && !may_yet_answer ? now - failover->no_place_since_ms
							      : 0;
}

static struct hold_facts gather_facts(const struct failover *failover, job_record_t *job)
{
	part_record_t *partition = find_part_record(failover->record.partition);
	int64_t now = monotonic_ms();
	bool pending = job && job->details && IS_JOB_PENDING(job);

	/* Of several partitions, the job returns to the one that it ran in. */
	if (pending && partition && job->part_ptr_list &&
	    list_find_first(job->part_ptr_list, slurm_find_ptr_in_list, partition))
		job->part_ptr = partition;
	return (struct hold_facts){
		.job_pending = pending,
		.job_held = pending && job->priority == 0,
		.partition_up = pending && partition && job->part_ptr == partition &&
				partition->state_up & PARTITION_SCHED,
		.time_left_s = failover->record.end_time ? failover->record.end_time - time(NULL)
							 : INT64_MAX,
		.held_ms = now - failover->began_ms,
		.no_replacement_ms = no_replacement_ms(failover, now),
	};
}

/* Returns whether the failover goes on. */
static bool advance_hold(struct failover *failover, job_record_t *job)
{
	struct hold_facts facts = gather_facts(failover, job);
	const char *why = NULL;

	if (failover_next_step(&facts, &why) == HOLD_LET_GO) {
		info("nvl72: failover of JobId=%u given up after %.2f s: %s",
		     failover->record.job_id,
		     (double)(wall_ms() - failover->record.fault_ms) / 1000, why);
		return false;
	}
	hold_back_job(job);
	follow_nodes(failover, job);
	facts.nodes_clean = nodes_are_clean(failover, job);
	if (failover_next_step(&facts, &why) == HOLD_RESTART)
		try_restart(failover, job);
	return true;
}

static bool advance_watch(struct failover *failover, job_record_t *job)
{
	if (!job || !job->details || !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)))
		return false;
	if (failover_note_outages(failover))
		failovers_save(NULL);
	if (IS_JOB_CONFIGURING(job))
		return true;
	restart_set_end_time(failover, job, true);
	return monotonic_ms() - failover->restarted_ms < WATCH_MS;
}

static int next_tick_ms(const struct failover *failover)
{
	if (failover->phase == PHASE_WATCHING)
		return failover->end_time_set || !failover->record.end_time ? WATCH_TICK_MS
									    : PATIENT_TICK_MS;
	return monotonic_ms() - failover->began_ms <
			       EAGER_FOR_MS +
				       (racks_are_lent()
						? 1000 * (int64_t)racks_get()->config->lend_grace_s
						: 0)
		       ? EAGER_TICK_MS
		       : PATIENT_TICK_MS;
}

int advance_failovers(void)
{
	uint32_t *job_ids = NULL, count = 0;
	int tick_ms = -1;

	/* A restart may preempt other jobs, and so end their failovers. */
	for (const struct failover *f = failovers_first(); f; f = f->next) {
		job_ids = alloc_grow(job_ids, count, sizeof(*job_ids));
		job_ids[count++] = f->record.job_id;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct failover *failover = failovers_find(job_ids[i]);
		job_record_t *job = find_job_record(job_ids[i]);

		if (!failover || (failover->phase == PHASE_HOLDING ? advance_hold(failover, job)
								   : advance_watch(failover, job)))
			continue;
		if (failover->phase == PHASE_HOLDING)
			queue_job_scheduler();
		failovers_remove(failover);
		failovers_save(NULL);
	}
	for (const struct failover *f = failovers_first(); f; f = f->next)
		tick_ms = tick_ms < 0 ? next_tick_ms(f) : MIN(tick_ms, next_tick_ms(f));
	free(job_ids);
	return tick_ms;
}
