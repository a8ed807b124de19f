#include "common/health/exit.h"

static enum exit_step wait_if(bool waits)
{
	return waits ? EXIT_WAIT : EXIT_LET_GO;
}

enum exit_step exit_next_step(const struct exit_facts *facts)
{
	if (!facts->run_is_known)
		return wait_if(!facts->succeeded && !facts->polled_since);
	if (facts->requeue_asked)
		return wait_if(!facts->requeue_accepted);
	if (!facts->requeueable)
		return EXIT_LET_GO;
	/* The job is requeued for a failed node whether or not its script has ended. */
	if (facts->node_failed || facts->evidence_awaited)
		return EXIT_WAIT;
	if (facts->swap_ready)
		return EXIT_REQUEUE;
	if (facts->succeeded)
		return facts->stops_for_us ? EXIT_REQUEUE : EXIT_LET_GO;
	/* An Xid that only asked for a swap may still have ended the program. */
	return facts->retired_for_xid ? EXIT_REQUEUE : EXIT_LET_GO;
}
