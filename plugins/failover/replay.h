/* Picking failovers up again after a reconfigure, a restart or a crash of slurmctld. */
#ifndef NVL72_FAILOVER_REPLAY_H
#define NVL72_FAILOVER_REPLAY_H

/* While slurmctld reads its state: reads the record, and keeps jobs from starting. */
void replay_prepare(void);

/* Under the write locks, once slurmctld has read its jobs and nodes. */
void replay_run(void);

#endif
