/* Choosing the nodes to hold for a failover. The restart has Slurm confirm or better the choice. */
#ifndef NVL72_FAILOVER_REPLACEMENT_H
#define NVL72_FAILOVER_REPLACEMENT_H

#include "plugins/failover/state.h"

/*
 * What fits the job, less what reservations keep from it until `end_time`, or its limit if that is
 * 0.
 */
bitstr_t *replacement_allowed_nodes(job_record_t *job, time_t end_time);

/* Holds a whole new allocation if there is one, and otherwise the surviving nodes. */
void replacement_choose_and_hold(struct failover *failover, job_record_t *job);

/* Remembers a node's failure, so that spares that never failed go first. */
void replacement_note_failure(const node_record_t *node, uint32_t job_id);

/* Whether a held node has only just come back, and may still be ending an old run of this job. */
bool replacement_has_fresh_return(const struct failover *failover);

void replacement_forget_failures(void);

#endif
