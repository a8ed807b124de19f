/* Following each job's progress, and saying when it hangs. common/health/hang.h judges. */
#ifndef NVL72_SRACKD_JOBS_PROGRESS_H
#define NVL72_SRACKD_JOBS_PROGRESS_H

#include "tools/srackd/model/job.h"

void progress_tick(void);

/* Adds what the part's node sees of this component of a job. */
void progress_add_part(struct job_view *view, const struct job *job, const struct job_part *part);

/* Whether the run has got beyond its start-up, so that a failure now is a crash. */
bool progress_has_begun(const struct job *job);

/* How long the run has made no progress; 0 while it does. */
int64_t progress_pause_ms(const struct job *job);

#endif
