/*
 * Getting lent nodes back: a checkpoint request, a requeue, and a fast teardown. For the worker
 * only.
 */
#ifndef NVL72_FAILOVER_LEND_RECALL_H
#define NVL72_FAILOVER_LEND_RECALL_H

#include "plugins/ctld/racks.h"

/* Recalls every borrower on these nodes. Returns whether one of them is still lent. */
bool lend_recall_nodes(bitstr_t *nodes, uint32_t for_job_id);

/* Returns whether any recall is under way. */
bool lend_recall_advance(void);

void lend_recall_forget(void);

#endif
