/* Moving each failover on by whatever step is due. */
#ifndef NVL72_FAILOVER_ADVANCE_H
#define NVL72_FAILOVER_ADVANCE_H

/* Under the job and node write locks. Returns the milliseconds until it is due again, or -1. */
int advance_failovers(void);

#endif
