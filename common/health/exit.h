/*
 * What to do when a job's batch script has ended. Once Slurm has seen the exit, the job is over and
 * its dependents have fired; so the script's step is kept open until this says to let it go.
 */
#ifndef NVL72_HEALTH_EXIT_H
#define NVL72_HEALTH_EXIT_H

#include <stdbool.h>

struct exit_facts {
	bool succeeded;	   /* the script's exit status was 0 */
	bool polled_since; /* slurmctld has been asked since the script ended */
	bool run_is_known; /* and that run was still running at the last poll */
	bool requeueable;
	bool requeue_asked;
	bool requeue_accepted;
	bool node_failed;      /* a node of the job is out for a fault */
	bool evidence_awaited; /* a node owes a heartbeat, or its verdict is not in Slurm yet */
	bool retired_for_xid;  /* a node is out for an Xid that only asked for a swap */
	bool swap_ready;       /* it has saved for a swap */
	bool stops_for_us;     /* it was asked to save, and stopping is its way to answer */
};

enum exit_step {
	EXIT_LET_GO,
	EXIT_WAIT,
	EXIT_REQUEUE,
};

enum exit_step exit_next_step(const struct exit_facts *facts);

#endif
