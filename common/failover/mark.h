/*
 * How srackd tells slurmctld that a job's next requeue is to keep its place. It sends the mark as
 * the job's AdminComment, which only an administrator may set; job_submit/nvl72 takes it out of
 * that request, so the job's real comment stays.
 */
#ifndef NVL72_FAILOVER_MARK_H
#define NVL72_FAILOVER_MARK_H

#include <stdbool.h>
#include <stdint.h>

struct mark {
	uint32_t job_id;
	uint32_t run;
	int64_t until_s; /* since 1970 */
	char *without;	 /* nodes to avoid though they are in service, in Slurm's notation; or "" */
	char *reason;	 /* for those nodes */
	char *cause;	 /* for NVL72_RESTART_CAUSE; or "" */
	char *detail;	 /* for the job's output; or "" */
};

/* The caller frees the text. */
char *mark_encode(const struct mark *mark);

/* False for any other text, or NULL. On success the caller clears the mark. */
bool mark_decode(const char *text, struct mark *mark);
void mark_clear(struct mark *mark);

#endif
