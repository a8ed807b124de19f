#include "common/failover/readiness.h"

#include "common/failover/failover.h"

#define REPLAN_MS 500

/* A held node that does not respond gets a moment; then the restart looks for another. */
#define RESPONSE_WAIT_MS 5000

/* Slurm's next ping of a resumed node waits for the last one, which a dead node draws out. */
#define LAST_SPARE_WAIT_MS 60000

/* A slow disk must not hold up the job. */
#define RECORD_WAIT_MS 1000

/* A step that was still starting misses the first signal. */
#define FIRST_REPEAT_MS 300
#define LONGEST_REPEAT_MS 5000

/* A drained node may be too sick to ever finish, and the job does not need it again. */
#define DRAINED_GRACE_MS 1000

/* The time for which it has been certain that the job has nowhere to go. */
static int64_t no_replacement_ms(const struct readiness_facts *facts)
{
	bool may_yet_answer =
		facts->has_replacement && facts->awaited && facts->awaited_ms < LAST_SPARE_WAIT_MS;

	if (may_yet_answer)
		return 0;
	return facts->refused_ms;
}

static bool should_replan(const struct readiness_facts *facts)
{
	bool unsettled = !facts->has_replacement || facts->held_unavailable;

	return facts->new_failure || (unsettled && facts->planned_ms >= REPLAN_MS);
}

static bool should_skip_drained(const struct readiness_facts *facts)
{
	return facts->aborted && !facts->abort_in_flight && facts->age_ms >= DRAINED_GRACE_MS;
}

static bool is_on_record(const struct readiness_facts *facts)
{
	return facts->record_written || facts->recorded_ms >= RECORD_WAIT_MS;
}

static int64_t abort_interval_ms(int64_t age_ms)
{
	if (age_ms / 2 < FIRST_REPEAT_MS)
		return FIRST_REPEAT_MS;
	if (age_ms / 2 > LONGEST_REPEAT_MS)
		return LONGEST_REPEAT_MS;
	return age_ms / 2;
}

static bool should_abort(const struct readiness_facts *facts)
{
	if (facts->abort_in_flight || !facts->job_completing || !facts->has_completing_nodes ||
	    !is_on_record(facts))
		return false;
	return !facts->aborted || facts->aborted_ms >= abort_interval_ms(facts->age_ms);
}

static bool nodes_are_clean(const struct readiness_facts *facts)
{
	/* SIG_ABORT names no run, so one that is on its way would kill the new run. */
	if (facts->job_completing || facts->abort_in_flight)
		return false;
	/* slurmd refuses a credential made in the second in which it revoked the job's last one. */
	if (facts->now_s <= facts->revoked_s)
		return false;
	return !facts->held_lent && !facts->held_completing && !facts->held_just_resumed;
}

static enum readiness_step step_on_clean_nodes(const struct readiness_facts *facts)
{
	int64_t patience_ms = facts->held_unregistered ? LAST_SPARE_WAIT_MS : RESPONSE_WAIT_MS;

	if (facts->backing_off || facts->held_unchecked)
		return READINESS_WAIT;
	if (facts->held_unavailable && facts->awaited_ms < patience_ms)
		return READINESS_AWAIT_RESPONSE;
	/* The record says that the run may have started first, so a crash never starts it twice. */
	if (!facts->launch_announced)
		return READINESS_ANNOUNCE;
	if (!is_on_record(facts))
		return READINESS_WAIT;
	return READINESS_RESTART;
}

struct readiness readiness_judge(const struct readiness_facts *facts)
{
	struct readiness next = {.step = READINESS_WAIT};
	struct hold_facts hold = {
		.job_pending = facts->job_pending,
		.job_held = facts->job_held,
		.partition_up = facts->partition_up,
		.nodes_clean = nodes_are_clean(facts),
		.time_left_s = facts->time_left_s,
		.held_ms = facts->age_ms,
		.scripts_ms = facts->scripts_ms,
		.no_replacement_ms = no_replacement_ms(facts),
	};
	enum hold_step hold_step = failover_next_step(&hold, &next.give_up);

	if (hold_step == HOLD_LET_GO)
		return next;
	next.replan = should_replan(facts);
	next.skip_drained = should_skip_drained(facts);
	if (hold_step == HOLD_RESTART)
		next.step = step_on_clean_nodes(facts);
	else if (should_abort(facts))
		next.step = READINESS_ABORT;
	return next;
}
