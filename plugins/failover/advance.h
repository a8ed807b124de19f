/* Takes the next step of each failover under way. common/failover/readiness.h decides which. */
#ifndef NVL72_FAILOVER_ADVANCE_H
#define NVL72_FAILOVER_ADVANCE_H

#include <stdbool.h>

/*
 * Call it under the job and node write locks. Returns the milliseconds until the next call is due,
 * or -1 if no failover is left.
 */
int advance_failovers(void);

/* Whether a failover or its launch has just begun, so that other work under the locks can wait. */
bool advance_is_urgent(void);

#endif
