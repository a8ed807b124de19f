/*
 * Kills what is left of a run that no failover is waiting for: a borrower's, or one whose failover
 * was given up. With a dead node among them, its steps would otherwise wait for minutes.
 */
#ifndef NVL72_FAILOVER_SWEEP_H
#define NVL72_FAILOVER_SWEEP_H

#include "plugins/failover/caller.h"

/* Takes over the aborter that has been used for this run, which may be NULL. */
void sweep_begin(const job_record_t *job, struct caller *aborter);

/* Returns whether any run is still being swept. */
bool sweep_advance(void);

void sweep_forget(void);

#endif
