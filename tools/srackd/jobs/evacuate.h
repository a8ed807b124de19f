/*
 * Getting jobs off the nodes that are out: at once after a fault, else after a checkpoint. A
 * restart that the job's owner has asked for goes the second way too.
 */
#ifndef NVL72_SRACKD_JOBS_EVACUATE_H
#define NVL72_SRACKD_JOBS_EVACUATE_H

#include "tools/srackd/model/job.h"

void evacuate_tick(void);

/* Restarts the job, or holds it if it has reached MaxFailovers. */
void evacuate_after_fault(struct job *job);

/* Has the job requeued and held, and says why. `cause` is an END_ word. */
void evacuate_hold(struct job *job, const char *cause, const char *why);

/* That Xid is the job's own, so it is held rather than given another node to break. */
void evacuate_note_own_xid(struct job *job, uint32_t xid);

/*
 * Holds the node's jobs that have reached MaxFailovers. Call it before the node is set down, which
 * has Slurm requeue them.
 */
void evacuate_hold_hopeless_jobs(const struct node *node);

#endif
