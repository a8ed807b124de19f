/*
 * What becomes of a job whose batch script has ended: whether it is over, or runs again. The
 * script's step is kept open until this is decided. Missing evidence is a reason to wait, for a
 * bounded time.
 */
#ifndef NVL72_HEALTH_RUN_END_H
#define NVL72_HEALTH_RUN_END_H

#include <stdbool.h>
#include <stdint.h>

/* The longest wait for evidence. What comes later still has the ended job requeued. */
#define RUN_END_WAIT_MS 30000

/* A driver may log its error this long after the program has died of it. */
#define RUN_END_LATEST_CAUSE_MS 5000

struct run_end {
	bool requeueable;
	bool restarted; /* it is not the job's first run */
	int64_t waited_ms;

	/* How the script ended: */
	bool script_failed;
	bool step_failed;   /* at any time, whatever the script did next */
	bool launch_failed; /* a step could not reach its nodes */

	bool crash_restarts; /* it has failed by itself, in a way that it has asked to be restarted
				for */

	/* What it had been asked: */
	bool asked_to_save; /* just now, for a reason that needs it to go on afterwards */
	bool save_failed;   /* a step has failed since */
	bool runs_on;	    /* it is known to go on running after it has saved */
	bool swap_due;	    /* it was about to be moved off a retired node */

	/* What its nodes say: */
	bool node_failed; /* one is faulty, silent or shutting down, taken out or not */
	bool program_hit; /* one had an error that can end a program, and leaves the node usable */
	bool evidence_awaited; /* one has not answered since, or its errors are not judged yet */
};

enum run_outcome {
	RUN_ENDS, /* as its script did */
	RUN_WAITS,
	RUN_FAILS_OVER,
	RUN_RESTARTS_HURT,  /* in place; it counts as a fault */
	RUN_RESTARTS_SAVED, /* in place, or without its retired nodes */
	RUN_CRASHED,	    /* common/health/lapse.h decides whether it restarts */
};

enum run_outcome run_end_decide(const struct run_end *end);

/* Whether anything in the run failed, so that hardware could be the cause. */
bool run_end_broke(const struct run_end *end);

#endif
