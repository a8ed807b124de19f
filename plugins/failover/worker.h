/* The thread that carries failovers out. It sleeps while there are none. */
#ifndef NVL72_FAILOVER_WORKER_H
#define NVL72_FAILOVER_WORKER_H

void worker_start(void);
void worker_stop(void);
void worker_wake(void);

#endif
