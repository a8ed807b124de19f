#include "plugins/failover/state.h"

#include "plugins/failover/advance.h"

#include <stdlib.h>

#include "common/failover/failover.h"
#include "common/failover/readiness.h"
#include "common/slurm/scripts.h"
#include "plugins/failover/hold.h"
#include "plugins/failover/job_copy.h"
#include "plugins/failover/lend_recall.h"
#include "plugins/failover/relaunch.h"
#include "plugins/failover/replacement.h"
#include "plugins/failover/restart.h"
#include "plugins/failover/store.h"
#include "plugins/failover/survivors.h"
#include "plugins/failover/teardown.h"

/* Most failovers are over in two seconds; a slow one must not keep taking the write locks. */
#define EAGER_FOR_MS 3000
#define EAGER_TICK_MS 20
#define PATIENT_TICK_MS 200
#define WATCH_TICK_MS 1000

#define RETRY_MS 1000

/* Saving a long queue keeps the job lock from the new run, so that gets a head start. */
#define LONG_QUEUE_JOBS 2000
#define HEAD_START_MS 3000

/* Where a component's hold stands, from the best to the worst. */
enum progress {
	READY,
	WAITING,
	OVER,
};

static bool is_pending(const job_record_t *job)
{
	return job && job->details && IS_JOB_PENDING(job);
}

/* Of several partitions, the job returns to the one that it ran in. */
static void return_to_partition(job_record_t *job, part_record_t *partition)
{
	if (is_pending(job) && partition && job->part_ptr_list &&
	    list_find_first(job->part_ptr_list, slurm_find_ptr_in_list, partition))
		job->part_ptr = partition;
}

/* The partition may be gone. */
static struct readiness_facts gather_job_facts(const struct failover *failover,
					       const job_record_t *job,
					       const part_record_t *partition)
{
	int64_t now = monotonic_ms();
	bool pending = is_pending(job);
	struct readiness_facts facts = {
		.job_pending = pending,
		.job_held = pending && job->priority == 0,
		.partition_up = pending && partition && job->part_ptr == partition &&
				partition->state_up & PARTITION_SCHED,
		.has_replacement = failover->has_replacement,
		.awaited = failover->awaited_since_ms != 0,
		.age_ms = now - failover->began_ms,
		.scripts_ms = scripts_prolog_ms(&slurm_conf) / 2 + scripts_epilog_ms(&slurm_conf),
		.time_left_s = INT64_MAX,
	};

	if (facts.awaited)
		facts.awaited_ms = now - failover->awaited_since_ms;
	if (failover->first_refused_ms)
		facts.refused_ms = failover->last_refused_ms -
				   MAX(failover->first_refused_ms, failover->settled_ms);
	if (failover->record.end_time)
		facts.time_left_s = failover->record.end_time - time(NULL);
	return facts;
}

static void gather_plan_facts(struct readiness_facts *facts, const struct failover *failover)
{
	node_record_t *node;

	facts->held_unavailable = !bit_super_set(failover->held, avail_node_bitmap);
	facts->held_unregistered = false;
	for (int i = 0; facts->held_unavailable && (node = next_node_bitmap(failover->held, &i));
	     i++)
		facts->held_unregistered |= IS_NODE_UNKNOWN(node) && !IS_NODE_NO_RESPOND(node);
	facts->planned_ms = monotonic_ms() - failover->planned_ms;
}

static void gather_kill_facts(struct readiness_facts *facts, const struct failover *failover,
			      const job_record_t *job)
{
	/* A repeated kill message sets time_last_active. */
	if (!RELEASE_TELLS_RUNS_APART)
		facts->revoked_s = MAX(failover->revoked_at, job->time_last_active);
	facts->now_s = time(NULL);
	facts->aborted = failover->aborter != NULL;
	facts->abort_in_flight = caller_is_busy(failover->aborter, failover->failed);
	facts->aborted_ms = monotonic_ms() - failover->aborted_ms;
}

static void gather_restart_facts(struct readiness_facts *facts, const struct failover *failover,
				 const job_record_t *job)
{
	facts->job_completing = IS_JOB_COMPLETING(job);
	facts->has_completing_nodes = job->node_bitmap_cg != NULL;
	facts->held_completing = hold_any_completing(failover->held);
	facts->held_just_resumed = replacement_has_fresh_return(failover);
	facts->backing_off = monotonic_ms() < failover->not_before_ms;
	facts->launch_announced = failover->record.launched;
	facts->record_written = store_has_written(failover->record_version);
	facts->recorded_ms = monotonic_ms() - failover->recorded_ms;
}

/* Records the nodes that have gone out since the last call. Returns whether there are any. */
static bool note_new_failures(struct failover *failover, job_record_t *job)
{
	bitstr_t *newly_failed = bit_copy(failover->failed);
	node_record_t *node;

	relaunch_blame_silent_nodes(failover);
	if (failover_note_outages(failover) || !bit_equal(newly_failed, failover->failed))
		failovers_save(NULL);
	bit_not(newly_failed);
	bit_and(newly_failed, failover->failed);
	for (int i = 0; (node = next_node_bitmap(newly_failed, &i)); i++) {
		replacement_note_failure(node, job->job_id);
		if (IS_NODE_DOWN(node) && bit_test(failover->previous, i))
			teardown_abort_once(job, node);
	}

	bool any = bit_ffs(newly_failed) >= 0;

	FREE_NULL_BITMAP(newly_failed);
	return any;
}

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

static void take_step(struct failover *failover, job_record_t *job, enum readiness_step step)
{
	switch (step) {
	case READINESS_WAIT:
	case READINESS_RESTART: /* with the other components */
		break;
	case READINESS_ABORT:
		teardown_abort_steps(failover, job);
		break;
	case READINESS_AWAIT_RESPONSE:
		if (!failover->awaited_since_ms)
			failover->awaited_since_ms = monotonic_ms();
		break;
	case READINESS_ANNOUNCE:
		announce_launch(failover, job);
		break;
	}
}

static enum progress give_up(const struct failover *failover, const char *why)
{
	info("nvl72: failover of JobId=%u given up after %.2f s: %s", failover->record.job_id,
	     (double)(wall_ms() - failover->record.fault_ms) / 1000, why);
	return OVER;
}

/* Earlier refusals say nothing once a place is found, or its nodes have all answered. */
static void reconsider(struct failover *failover, struct readiness_facts *facts)
{
	bool found_place = failover->has_replacement && !facts->has_replacement;
	bool answered = facts->awaited && !facts->held_unavailable;

	if (!found_place && !answered)
		return;
	/* Slurm tells a node that registers with old steps to abort the job, whichever run it has.
	 */
	if (answered)
		failover->not_before_ms = MAX(failover->not_before_ms, monotonic_ms() + RETRY_MS);
	failover->awaited_since_ms = failover->first_refused_ms = 0;
	facts->awaited = false;
	facts->awaited_ms = facts->refused_ms = 0;
}

/* Each action changes the facts for the next decision, so those are gathered only after it. */
static enum progress advance_hold(struct failover *failover, job_record_t *job)
{
	part_record_t *partition = find_part_record(failover->record.partition);

	relaunch_notice(failover, job);
	if (failover->unconfirmed)
		return relaunch_is_possible(failover, job) ? WAITING : OVER;
	return_to_partition(job, partition);

	struct readiness_facts facts = gather_job_facts(failover, job, partition);
	const char *why = readiness_judge(&facts).give_up;

	if (why)
		return give_up(failover, why);
	hold_back_job(job);

	facts.new_failure =
		note_new_failures(failover, job) || replacement_has_doubtful_spare(failover);
	if (failover_prolog_follows_job(relaunch_prolog_failures(failover),
					(uint32_t)bit_set_count(failover->previous))) {
		relaunch_hold_job(job);
		return give_up(failover, "its Prolog fails wherever it goes, so it is held");
	}
	gather_plan_facts(&facts, failover);
	if (readiness_judge(&facts).replan)
		replacement_choose_and_hold(failover, job);
	facts.held_unchecked =
		pinger_advance(&failover->pinger, failover->held, failover->previous);
	gather_plan_facts(&facts, failover);
	reconsider(failover, &facts);

	/* Slurm revokes the credentials after the hook, so the time of the hook is too early. */
	if (!failover->revoked_at)
		failover->revoked_at = time(NULL);
	facts.held_lent = lend_recall_nodes(failover->held, job->job_id);
	teardown_remind_restarted(failover, job);
	gather_kill_facts(&facts, failover, job);
	if (readiness_judge(&facts).skip_drained)
		teardown_skip_drained_nodes(failover, job);

	gather_restart_facts(&facts, failover, job);

	enum readiness_step step = readiness_judge(&facts).step;

	take_step(failover, job, step);
	return step == READINESS_RESTART ? READY : WAITING;
}

/* Returns whether the failover goes on. */
static bool advance_watch(struct failover *failover, job_record_t *job)
{
	int64_t age_ms = monotonic_ms() - failover->restarted_ms;

	if (!job || !job->details || !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)))
		return false;
	if (failover_note_outages(failover))
		failovers_save(NULL);
	if (!failover->jobs_saved &&
	    (list_count(job_list) < LONG_QUEUE_JOBS || age_ms >= HEAD_START_MS)) {
		failover->jobs_saved = true;
		/* Never from a thread of ours: two saves at once corrupt slurmctld's memory. */
		schedule_node_save();
		schedule_job_save();
	}

	struct components components = components_of(job);

	if (components_are_configuring(&components))
		return true;
	restart_set_end_time(failover, job, true);
	if (failover->launch_in_doubt) {
		relaunch_settle_doubt(failover, job);
		return true;
	}
	return age_ms < FAILOVER_WATCH_MS + scripts_prolog_ms(&slurm_conf);
}

/* NULL unless the job has a failover that holds nodes. */
static struct failover *holding_failover(const job_record_t *job)
{
	struct failover *failover = failovers_find(job->job_id);

	return failover && failover->phase == PHASE_HOLDING ? failover : NULL;
}

/* Asking Slurm for one component while another has no place would only have to be undone. */
static bool is_worth_trying(const struct components *components)
{
	for (uint32_t i = 0; components->count > 1 && i < components->count; i++) {
		const struct failover *failover = holding_failover(components->jobs[i]);

		if (!failover->has_replacement || !bit_super_set(failover->held, avail_node_bitmap))
			return false;
	}
	return true;
}

/* After Slurm's first refusal a plain job tries again at once, on any nodes; then once a second. */
static void try_restart(const struct components *components)
{
	bool refused_before = holding_failover(components->jobs[0])->first_refused_ms != 0;
	bool restarted = is_worth_trying(components) &&
			 restart_job(components, refused_before && components->count == 1);
	int64_t now = monotonic_ms();

	for (uint32_t i = 0; i < components->count; i++) {
		struct failover *failover = failovers_find(components->jobs[i]->job_id);

		if (restarted) {
			advance_watch(failover, components->jobs[i]);
			continue;
		}
		failover->last_refused_ms = now;
		failover->not_before_ms = refused_before ? now + RETRY_MS : now;
		if (!failover->first_refused_ms)
			failover->first_refused_ms = now;
	}
}

/*
 * Slurm leaves the other components running when the only node of one goes down. And a crash, or
 * a restart that was taken back, may have counted a run for some components only.
 */
static void align_components(const struct components *components)
{
	bool running = false, failing_over = false;
	uint16_t run = 0;

	for (uint32_t i = 0; i < components->count; i++) {
		const job_record_t *job = components->jobs[i];
		const struct failover *failover = holding_failover(job);

		running |= IS_JOB_RUNNING(job);
		failing_over |= failover && !failover->unconfirmed && IS_JOB_PENDING(job);
	}
	if (!failing_over)
		return;
	if (running)
		release_requeue(components->jobs[0]->job_id, false);
	for (uint32_t i = 0; i < components->count; i++)
		run = MAX(run, components->jobs[i]->restart_cnt);
	for (uint32_t i = 0; i < components->count; i++)
		components->jobs[i]->restart_cnt = run;
}

static void end_failover(struct failover *failover)
{
	if (failover->phase == PHASE_HOLDING)
		queue_job_scheduler();
	failovers_remove(failover);
	failovers_save(NULL);
}

/* The components of a job restart together, or give up together. */
static void advance_holds(struct failover *first, job_record_t *job)
{
	struct components components = components_of(job);
	enum progress progress = READY;

	align_components(&components);
	for (uint32_t i = 0; i < components.count; i++) {
		struct failover *failover = holding_failover(components.jobs[i]);
		enum progress own = OVER;

		if (failover)
			own = advance_hold(failover, components.jobs[i]);
		else if (!first->unconfirmed)
			give_up(first, "another of its components does not fail over");
		progress = MAX(progress, own);
	}
	if (progress == READY)
		try_restart(&components);
	for (uint32_t i = 0; progress == OVER && i < components.count; i++) {
		struct failover *failover = holding_failover(components.jobs[i]);

		if (!failover)
			continue;
		teardown_hand_over(failover, components.jobs[i]);
		job_copy_detach(components.jobs[i]);
		survivors_withdraw(components.jobs[i]);
		end_failover(failover);
	}
}

/* Of a job's components, the first that holds nodes acts for all. */
static bool acts_for_job(const struct failover *failover, job_record_t *job)
{
	struct components components = components_of(job);

	for (uint32_t i = 0; i < components.count; i++) {
		if (holding_failover(components.jobs[i]))
			return holding_failover(components.jobs[i]) == failover;
	}
	return false;
}

static void advance(struct failover *failover, job_record_t *job)
{
	if (failover->phase == PHASE_WATCHING) {
		if (!advance_watch(failover, job))
			end_failover(failover);
	} else if (!job || !job->details) {
		give_up(failover, "it is gone");
		end_failover(failover);
	} else if (acts_for_job(failover, job)) {
		advance_holds(failover, job);
	}
}

static int next_tick_ms(const struct failover *failover)
{
	int64_t eager_for_ms = EAGER_FOR_MS;

	if (failover->phase == PHASE_WATCHING) {
		bool end_time_due = failover->record.end_time && !failover->end_time_set;

		return end_time_due ? PATIENT_TICK_MS : WATCH_TICK_MS;
	}
	if (racks_are_lent())
		eager_for_ms += 1000 * (int64_t)racks_get()->config->lend_grace_s;
	if (monotonic_ms() - failover->began_ms < eager_for_ms)
		return EAGER_TICK_MS;
	return PATIENT_TICK_MS;
}

bool advance_is_urgent(void)
{
	int64_t now = monotonic_ms();

	for (const struct failover *f = failovers_first(); f; f = f->next) {
		int64_t since_ms = f->phase == PHASE_HOLDING ? f->began_ms : f->restarted_ms;

		if (now - since_ms < EAGER_FOR_MS)
			return true;
	}
	return false;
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

		if (failover)
			advance(failover, find_job_record(job_ids[i]));
	}
	for (const struct failover *f = failovers_first(); f; f = f->next) {
		int due_ms = next_tick_ms(f);

		if (tick_ms < 0 || due_ms < tick_ms)
			tick_ms = due_ms;
	}
	free(job_ids);
	return tick_ms;
}
