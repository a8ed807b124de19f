/*
 * Chooses the nodes on which a job will restart after a node failure, and holds them. At the
 * restart Slurm confirms the choice, or makes a better one.
 */
#ifndef NVL72_FAILOVER_REPLACEMENT_H
#define NVL72_FAILOVER_REPLACEMENT_H

#include "plugins/failover/state.h"

/*
 * Returns the nodes that fit the job and that no reservation keeps from it before `end_time`. If
 * that is 0, the job's time limit counts. The caller frees the bitmap.
 */
bitstr_t *replacement_allowed_nodes(job_record_t *job, time_t end_time);

/* Holds a whole new allocation if there is one, and otherwise the surviving nodes. */
void replacement_choose_and_hold(struct failover *failover, job_record_t *job);

/* Remembers a node's failure, so that spares that never failed go first. */
void replacement_note_failure(const node_record_t *node, uint32_t job_id);

/* Whether a held node has only just come back, and may still be ending an old run of this job. */
bool replacement_has_fresh_return(const struct failover *failover);

void replacement_forget_failures(void);

/* Whether srackd has come to doubt a spare since it was chosen. */
bool replacement_has_doubtful_spare(const struct failover *failover);

#endif
