/*
 * Restarting a job that has hung or crashed, and dealing with the node that it points to.
 * common/health/lapse.h decides.
 */
#ifndef NVL72_SRACKD_HEALTH_LAPSES_H
#define NVL72_SRACKD_HEALTH_LAPSES_H

#include "tools/srackd/model/job.h"

struct suspect {
	struct node *node; /* NULL: no one node differs */
	const char *evidence;
};

/* `behind` is the node that NCCL has named, or NULL. */
struct suspect lapses_find_suspect(const struct job *job, const struct node *behind);

/* Whether a lapse of that kind, a RESTART_ON_ bit, is to restart the job. */
bool lapses_would_restart(const struct job *job, uint32_t kind);

/* Restarts the job, or holds it after too many. `report` says where the evidence is. */
void lapses_end_hang(struct job *job, struct suspect suspect, const char *report);

/* Whether a job that has crashed gets another try. If not, its output is told why. */
bool lapses_admit_crash(const struct job *job);
void lapses_end_crash(struct job *job);

/* The node that Megatron wants a rank moved from; NULL, after telling the job why, if it cannot be.
 */
struct node *lapses_admit_move(const struct job *job, const char *host);
void lapses_move(struct job *job, const struct node *node);

/* Gives a strike to each suspect without which its job has got on. */
void lapses_tick(void);

#endif
