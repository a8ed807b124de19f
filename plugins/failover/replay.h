/* Resumes the failovers that were under way at a reconfigure, restart or crash of slurmctld. */
#ifndef NVL72_FAILOVER_REPLAY_H
#define NVL72_FAILOVER_REPLAY_H

/* While slurmctld reads its state: reads the record, and keeps jobs from starting. */
void replay_prepare(void);

/*
 * Resumes the recorded failovers, and lets jobs start again. Call it under the write locks, once
 * slurmctld has read its jobs and nodes.
 */
void replay_run(void);

#endif
