#include "common/health/cut_off.h"

/* Silence alone proves nothing: the node itself may have stood still. */
#define LEAST_FAILED_TRIES 2

#define LONGEST_TRY_MS 1000

enum cut_off_step cut_off_next_step(const struct cut_off_facts *facts)
{
	/* Without a peer, a controller that reboots would look like a cut. */
	if (!facts->dead_after_ms || !facts->srackd_expected || !facts->has_steps ||
	    !facts->peer_count)
		return CUT_OFF_REST;
	if (facts->silent_ms >= facts->dead_after_ms && facts->failed_tries >= LEAST_FAILED_TRIES)
		return CUT_OFF_PAUSE;
	return facts->silent_ms >= facts->dead_after_ms / 3 ? CUT_OFF_TRY : CUT_OFF_REST;
}

int64_t cut_off_try_ms(const struct cut_off_facts *facts)
{
	int64_t left_ms = facts->dead_after_ms - facts->silent_ms;
	int64_t try_ms = facts->dead_after_ms / 5;

	if (!try_ms || try_ms > LONGEST_TRY_MS)
		try_ms = LONGEST_TRY_MS;
	if (facts->failed_tries >= LEAST_FAILED_TRIES && left_ms > 0 && left_ms < try_ms)
		return left_ms;
	return try_ms;
}

bool cut_off_is_leftover(const struct leftover_facts *facts)
{
	if (!facts->has_node)
		return true;
	if (facts->running)
		return false;
	/* Slurm is ending them, with a time of grace that paused steps must not get. */
	return facts->paused || !facts->completing;
}
