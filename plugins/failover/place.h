/* Choosing the nodes to hold for a failover. The restart has Slurm confirm or better the choice. */
#ifndef NVL72_FAILOVER_PLACE_H
#define NVL72_FAILOVER_PLACE_H

#include "plugins/failover/state.h"

/* Holds a whole new allocation if there is one, and otherwise the surviving nodes. */
void place_and_hold(struct failover *failover, job_record_t *job);

/* Remembers a node's failure, so that spares that never failed go first. */
void place_note_failure(const node_record_t *node, uint32_t job_id);

/* Whether a held node has only just come back, and may still be ending an old run of this job. */
bool place_has_fresh_return(const struct failover *failover);

void place_forget_failures(void);

#endif
