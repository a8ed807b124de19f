#include "common/failover/failover.h"

#include <stddef.h>

bool failover_should_begin(const struct ending *ending)
{
	if (!ending->requeued || ending->preempted || ending->borrower || ending->suspended ||
	    ending->coupled || ending->outside_racks || ending->lost_required)
		return false;
	return (ending->lost_node || ending->marked || ending->launch_expired) &&
	       ending->time_left_s >= FAILOVER_MIN_TIME_LEFT_S;
}

static const char *reason_to_let_go(const struct hold_facts *facts)
{
	if (!facts->job_pending)
		return "it is no longer pending";
	if (facts->job_held)
		return "it is held";
	if (!facts->partition_up)
		return "its partition is not up";
	if (facts->time_left_s <= 0)
		return "its time is up";
	if (facts->no_replacement_ms >= FAILOVER_NO_PLACE_MS)
		return "no spare, free slice or reserve rack will take it";
	if (facts->held_ms >= FAILOVER_MAX_HOLD_MS)
		return "its nodes did not finish the old run";
	return NULL;
}

enum hold_step failover_next_step(const struct hold_facts *facts, const char **why)
{
	*why = reason_to_let_go(facts);
	if (*why)
		return HOLD_LET_GO;
	return facts->nodes_clean ? HOLD_RESTART : HOLD_WAIT;
}

enum replay_step failover_replay_step(enum saved_state state, uint32_t restart_count,
				      uint32_t recorded_run, bool launched)
{
	if (state == SAVED_RUNNING && restart_count < recorded_run)
		return REPLAY_REQUEUE;
	if (state == SAVED_RUNNING)
		return launched ? REPLAY_WATCH : REPLAY_DROP;
	/* A count beyond a launched run's means that the run ended in an ordinary requeue. */
	if (state == SAVED_PENDING && !(launched && restart_count > recorded_run))
		return REPLAY_RESUME;
	return REPLAY_DROP;
}
