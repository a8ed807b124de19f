/*
 * A slurmctld that has restarted puts off a job's step until its nodes have registered, but does
 * not tell srun when they have. That would ask again only after SlurmctldTimeout.
 */
#ifndef NVL72_FAILOVER_WAKE_H
#define NVL72_FAILOVER_WAKE_H

#include <stdbool.h>

/* slurmctld has started. */
void wake_begin(void);

/* Wakes those steps as nodes register. Returns whether to call it again. */
bool wake_advance(void);

#endif
