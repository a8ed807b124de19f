/*
 * The thread in slurmctld that carries out failovers and takes lent nodes back. It sleeps while
 * there is nothing to do.
 */
#ifndef NVL72_FAILOVER_WORKER_H
#define NVL72_FAILOVER_WORKER_H

void worker_start(void);
void worker_stop(void);
void worker_wake(void);

#endif
