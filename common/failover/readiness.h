/*
 * Decides what to do next for a job that has lost a node and waits to restart on held nodes: give
 * up, choose other nodes, kill what is left of the old run, wait, or restart.
 */
#ifndef NVL72_FAILOVER_READINESS_H
#define NVL72_FAILOVER_READINESS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * What is known of one failover. Acting on one decision changes the facts for the next, so they
 * come in four groups. Each member of `struct readiness` reads its own group and those above it.
 */
struct readiness_facts {
	/* For `give_up`: */
	bool job_pending;
	bool job_held; /* by 'scontrol hold' */
	bool partition_up;
	bool has_replacement; /* the held nodes are a whole allocation, not just the survivors */
	bool awaited;	      /* the step has been READINESS_AWAIT_RESPONSE, and no answer came */
	int64_t awaited_ms;   /* since the first such time; 0 if there was none */
	int64_t refused_ms;   /* from Slurm's first refusal of the restart to its last */
	int64_t age_ms;	      /* since the failover began */
	int64_t scripts_ms;   /* that a Prolog and the Epilog may take */
	int64_t time_left_s;  /* of the job's time limit */

	/* For `replan`: */
	bool new_failure;	/* another of its nodes has just gone out, or become doubtful */
	bool held_unavailable;	/* a held node is not available, as when it does not respond */
	bool held_unregistered; /* one has not registered with a new slurmctld, nor missed a ping */
	int64_t planned_ms;	/* since the held nodes were chosen */

	/* For `skip_drained`: */
	bool aborted;	      /* SIG_ABORT has been sent to the old run */
	bool abort_in_flight; /* it may yet reach a healthy node */
	int64_t aborted_ms;   /* since it was last sent */

	/* For `step`: */
	bool job_completing;	   /* Slurm has not finished with the old run */
	bool has_completing_nodes; /* and still has the list of the nodes that it waits for */
	bool held_lent;		   /* a borrower is still on a held node */
	bool held_completing;	   /* some job is still completing on a held node */
	bool held_just_resumed;	   /* a held node may still be ending an earlier run of this job */
	bool held_unchecked;	   /* a spare has not been pinged yet */
	bool backing_off;	   /* after a refused restart, or a restart of slurmctld */
	bool launch_announced;	   /* the failover record says that the new run may have started */
	bool record_written;	   /* the record's last change is on disk */
	int64_t recorded_ms;	   /* since that change */
	int64_t now_s;		   /* on the wall clock */
	int64_t revoked_s;	   /* the last second in which the job's credentials were revoked */
};

enum readiness_step {
	READINESS_WAIT,
	READINESS_ABORT,	  /* send SIG_ABORT to the old run, for the first time or again */
	READINESS_AWAIT_RESPONSE, /* wait; only a held node that does not respond is in the way */
	READINESS_ANNOUNCE,	  /* write to the record that the new run may have started */
	READINESS_RESTART,
};

/* What to do, in this order. */
struct readiness {
	const char *give_up; /* why the failover ends here, for the log; NULL if it goes on */
	bool replan;	     /* choose the nodes to hold anew */
	bool skip_drained;   /* stop waiting for failed nodes to finish the old run */
	enum readiness_step step;
};

struct readiness readiness_judge(const struct readiness_facts *facts);

#endif
