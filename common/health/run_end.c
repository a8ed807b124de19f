#include "common/health/run_end.h"

bool run_end_broke(const struct run_end *end)
{
	return end->script_failed || end->step_failed;
}

/* Stopping is its way to answer a request for a checkpoint, so it has not finished. */
static bool stopped_to_save(const struct run_end *end)
{
	return end->asked_to_save && !end->runs_on && !end->script_failed && !end->save_failed;
}

enum run_outcome run_end_decide(const struct run_end *end)
{
	if (!end->requeueable)
		return RUN_ENDS;
	if (run_end_broke(end)) {
		if (end->node_failed)
			return RUN_FAILS_OVER;
		if (end->evidence_awaited && end->waited_ms < RUN_END_WAIT_MS)
			return RUN_WAITS;
		if (end->program_hit || (end->launch_failed && end->restarted))
			return RUN_RESTARTS_HURT;
	}
	if (stopped_to_save(end) || (end->swap_due && end->script_failed))
		return RUN_RESTARTS_SAVED;
	if (end->script_failed && end->crash_restarts)
		return RUN_CRASHED;
	return RUN_ENDS;
}
