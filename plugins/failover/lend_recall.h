/*
 * Takes lent nodes back: their borrower is asked for a checkpoint, requeued after its grace time,
 * and killed quickly. Only the worker thread calls this.
 */
#ifndef NVL72_FAILOVER_LEND_RECALL_H
#define NVL72_FAILOVER_LEND_RECALL_H

#include "plugins/ctld/racks.h"

/* Recalls every borrower on these nodes. Returns whether one of them is still lent. */
bool lend_recall_nodes(bitstr_t *nodes, uint32_t for_job_id);

/* Takes the next step of each recall. Returns whether any is still under way. */
bool lend_recall_advance(void);

void lend_recall_forget(void);

#endif
